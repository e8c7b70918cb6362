package move

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/nekton/nekton/cmd/nekton/internal/connectapi"
	"github.com/nekton/nekton/internal/convert"
	"github.com/nekton/nekton/internal/worker/api"
)

// plan is what will become of one connector.
type plan struct {
	name string
	// state is the one that it had before any attempt to move it, and will have afterwards.
	state    string
	obstacle error // why it must stay behind
	done     bool
	// resumed is set if an earlier attempt has left its note.
	resumed bool

	// config is for a connector that the destination lacks, and patch for one that it has.
	config map[string]string
	patch  map[string]*string
	revert map[string]*string // undoes the patch, but for what the destination hides
	kept   []string           // the keys whose values are hidden, and stay as the destination has them
}

func (p plan) String() string {
	text := "move it"
	switch {
	case p.obstacle != nil:
		return "stays behind: " + p.obstacle.Error()
	case p.done:
		return "already moved"
	case p.resumed:
		text = "finish an interrupted move"
	case p.config == nil:
		text = "move it, to the stopped connector of that name"
	}
	if len(p.patch) > 0 {
		text += "; change " + strings.Join(slices.Sorted(maps.Keys(p.patch)), ", ") + " there"
	}
	if p.kept != nil {
		text += "; the destination keeps its own " + strings.Join(p.kept, ", ")
	}
	if p.state != api.Running {
		text += "; it stays " + strings.ToLower(p.state)
	}
	return text
}

func (m *mover) plan(ctx context.Context, names []string) (plans []plan, err error) {
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(m.from.connectors))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		source := m.from.connectors[name]
		if source.Info == nil || source.Status == nil {
			return nil, fmt.Errorf("%s has no connector %q", m.from, name)
		}
		p := plan{name: name, state: api.Running}
		if state := source.Status.Connector.State; state == api.Paused || state == api.Stopped {
			p.state = state
		}
		p.obstacle = m.examine(ctx, &p, *source.Info)
		plans = append(plans, p)
	}
	return plans, ctx.Err()
}

func (m *mover) examine(ctx context.Context, p *plan, source api.ConnectorInfo) error {
	switch {
	case source.Type == "source":
		return errors.New("it is a source connector, and only sinks can be moved")
	case source.Config["connector.class"] == api.FileClass:
		return errors.New("it is a pipeline from a file, and not a connector")
	}
	sourceStopped := p.state == api.Stopped
	for _, s := range m.nekton {
		noted, err := connectapi.Get[api.PipelineDetail](ctx, s.Client, connectapi.Path("pipelines", p.name))
		if unlessAbsent(err) != nil {
			return err
		}
		if noted.Move != nil && sourceStopped {
			p.resumed, p.state = true, noted.Move.State
		}
	}
	if m.from.isNekton() && m.from.connectors[p.name].Status.Connector.State == api.Failed {
		if _, err := m.from.offsets(ctx, p.name); err != nil {
			return fmt.Errorf("its group cannot be seen, so mend it, or stop it and resume the original by hand: %w", err)
		}
	}
	there := m.to.connectors[p.name]
	if there.Info == nil || there.Status == nil {
		return m.planCreation(ctx, p, source.Config)
	}
	switch destinationStopped := there.Status.Connector.State == api.Stopped; {
	case there.Info.Config["connector.class"] == api.FileClass:
		return errors.New("a pipeline from a file has that name at the destination")
	case !destinationStopped && !sourceStopped:
		return errors.New("a connector of that name is active at both; if they are two clusters, stop the one at the destination")
	case sourceStopped && !p.resumed:
		p.done = true
		return nil
	}
	return m.planUpdate(ctx, p, source.Config, there.Info.Config)
}

// isHidden knows nekton's mark, and the stars that Confluent's workers show.
func isHidden(value string) bool {
	return value == convert.Hidden || len(value) >= 4 && strings.Trim(value, "*") == ""
}

func errHidden(keys []string) error {
	return fmt.Errorf("the source hides %s, and the destination has no value to keep; create the connector there, stopped, or use a config provider", strings.Join(keys, ", "))
}

func hiddenKeys(config map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(config)), func(key string) bool { return !isHidden(config[key]) })
}

func (m *mover) planCreation(ctx context.Context, p *plan, config map[string]string) error {
	if hidden := hiddenKeys(config); len(hidden) > 0 {
		return errHidden(hidden)
	}
	p.config = config
	return m.validate(ctx, config)
}

// planUpdate brings the destination's connector up to the source's, but for what the source hides.
func (m *mover) planUpdate(ctx context.Context, p *plan, config, existing map[string]string) error {
	p.patch, p.revert = map[string]*string{}, map[string]*string{}
	merged := maps.Clone(config)
	var lacking []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		value := config[key]
		switch old, has := existing[key]; {
		case isHidden(value) && has:
			merged[key], p.kept = old, append(p.kept, key)
		case isHidden(value):
			lacking = append(lacking, key)
		case value != old || !has:
			p.patch[key] = &value
		}
	}
	for key := range existing {
		if _, has := config[key]; !has {
			p.patch[key] = nil
		}
	}
	for key := range p.patch {
		if old, had := existing[key]; !had {
			p.revert[key] = nil
		} else if !isHidden(old) {
			p.revert[key] = &old
		}
	}
	switch {
	case lacking != nil:
		return errHidden(lacking)
	case len(hiddenKeys(merged)) > 0: // both hide it, so only the change itself can be validated
		return nil
	}
	return m.validate(ctx, merged)
}

func (m *mover) validate(ctx context.Context, config map[string]string) error {
	path := connectapi.Path("connector-plugins", strings.TrimSpace(config["connector.class"]), "config", "validate")
	answer, err := connectapi.Ask[api.Validation](ctx, m.to.Client, http.MethodPut, path, config)
	var faults []string
	for _, key := range answer.Configs {
		for _, text := range key.Value.Errors {
			faults = append(faults, key.Value.Name+": "+text)
		}
	}
	if faults != nil {
		return errors.New(strings.Join(faults, "; "))
	}
	return err
}
