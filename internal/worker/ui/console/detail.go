package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/supervisor"
	"github.com/nekton/nekton/internal/worker/ui/page"
)

const (
	mostErrors = 10
	// mostPartitions are listed, those with the most lag first.
	mostPartitions = 200
)

type detail struct {
	worker.Pipeline
	Chart       chart
	Errors      []workersError
	Settings    string // without secrets
	NoSettings  string // why there are none
	Warnings    []string
	Outage      string
	LiveRecords bool
}

type workersError struct {
	supervisor.Error
	Worker string
}

func (d detail) Failed() bool { return d.State == status.Failed }

// Changing is the state that has been asked for, if the pipeline is still on its way there.
func (d detail) Changing() status.State {
	isHeld := d.State == status.Paused || d.State == status.Stopped
	if d.State != d.Requested && !d.Failed() && (isHeld || d.Requested != status.Running) {
		return d.Requested
	}
	return ""
}

func (c *console) find(w http.ResponseWriter, r *http.Request) (p worker.Pipeline, found bool) {
	p, err := c.Pipeline(r.PathValue("name"))
	if err != nil {
		c.refuse(w, r, http.StatusNotFound, "There is no such pipeline", "It may have been deleted.")
	}
	return p, err == nil
}

func (c *console) detail(w http.ResponseWriter, r *http.Request) {
	d, found := detail{Outage: c.outage(r), LiveRecords: c.taps != nil}, false
	if d.Pipeline, found = c.find(w, r); !found {
		return
	}
	d.Chart = newChart(c.History(d.Name))
	for _, task := range d.Tasks {
		for _, e := range task.Errors {
			d.Errors = append(d.Errors, workersError{e, task.Worker})
		}
	}
	slices.SortFunc(d.Errors, func(a, b workersError) int { return b.Time.Compare(a.Time) })
	d.Errors = d.Errors[:min(len(d.Errors), mostErrors)]
	c.addSettings(&d)
	c.render(w, r, http.StatusOK, "Pipelines", page.View{Title: d.Name, Scripts: []string{"detail.js"}, Template: "detail", Data: d})
}

func (c *console) addSettings(d *detail) {
	definition, err := c.Definition(d.Name)
	if err == nil {
		for _, warning := range definition.Warnings {
			d.Warnings = append(d.Warnings, c.Loader.Redact(warning))
		}
	}
	var text strings.Builder
	if d.File == "" {
		config := worker.Hide(d.Config)
		for _, key := range slices.Sorted(maps.Keys(config)) {
			text.WriteString(key + "=" + config[key] + "\n")
		}
		d.Settings = text.String()
		return
	}
	if err == nil {
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		err = encoder.Encode(c.Loader.Hidden(definition.Setup.Main))
	}
	if d.Settings = c.Loader.Redact(text.String()); err != nil {
		d.Settings, d.NoSettings = "", sentence(c.Loader.Redact(err.Error()))
	}
}

type partitions struct {
	worker.Group
	Hidden int
}

// partitions is a part of its own, since it asks Kafka and may be slow.
func (c *console) partitions(w http.ResponseWriter, r *http.Request) {
	p, found := c.find(w, r)
	if !found {
		return
	}
	view := partitions{Group: c.Group(r.Context(), p.Name)}
	if view.Hidden = max(len(view.Partitions)-mostPartitions, 0); view.Hidden > 0 {
		slices.SortStableFunc(view.Partitions, func(a, b worker.Partition) int { return cmp.Compare(b.Lag, a.Lag) })
		view.Partitions = view.Partitions[:mostPartitions]
	}
	c.site.RenderPart(w, http.StatusOK, "partitions", view)
}
