package rules

import (
	"context"
	"strconv"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/rules/ruleset"
	"github.com/nekton/nekton/internal/schema"
)

const (
	metaRuleIndex = record.OwnPrefix + "rule_index"
	metaRuleName  = record.OwnPrefix + "rule_name"

	// maxLabels bounds the metrics of a process whose rules keep changing their names.
	maxLabels = 10_000
)

func init() {
	plugin.RegisterProcessor("rules_transform", spec(), lint, newProcessor)
}

func newProcessor(c plugin.Config, res *service.Resources) (plugin.Processor, error) {
	conf := readConfig(c)
	if c.Err() != nil {
		return nil, c.Err()
	}
	p := &preparer{
		log:     res.Logger(),
		matches: res.Metrics().NewCounter("nekton_rule_matches", "rule"),
		skips:   res.Metrics().NewCounter("nekton_rule_skips", "rule"),
		labels:  map[string]bool{},
	}
	conf.dialect.Progress = p.log.Info
	compile := func(file []byte) (*version, error) {
		set, err := conf.dialect.Compile(file)
		if err != nil {
			return nil, err
		}
		return p.prepare(set), nil
	}
	if conf.origin != nil {
		return startReloader(conf.origin, conf.reload, res, compile)
	}
	inline, err := compile(conf.inline)
	c.Check("rules", err)
	return inline, c.Err()
}

// A preparer turns rule sets into versions, one at a time.
type preparer struct {
	log            *service.Logger
	matches, skips *service.MetricCounter
	labels         map[string]bool
}

func (p *preparer) prepare(set *ruleset.Set) *version {
	for _, warning := range firstWarnings(set) {
		p.log.Warn(warning)
	}
	v := &version{set: set, matches: p.matches, skips: p.skips}
	for _, rule := range set.Rules {
		label := rule.Name
		if label == "" {
			label = strconv.Itoa(rule.Index)
		}
		if len(p.labels) < maxLabels {
			p.labels[label] = true
		} else if !p.labels[label] {
			label = "other"
		}
		meta := []record.Meta{{Name: metaRuleIndex, Value: int64(rule.Index)}}
		if rule.Name != "" {
			meta = append(meta, record.Meta{Name: metaRuleName, Value: rule.Name})
		}
		v.labels, v.meta = append(v.labels, label), append(v.meta, meta)
	}
	v.schemas = schema.NewCache(func(document *schema.Schema) []*schema.Schema {
		results := make([]*schema.Schema, len(set.Rules))
		for i, rule := range set.Rules {
			if !rule.Disabled {
				results[i] = rule.Template.Schema(document)
			}
		}
		return results
	})
	return v
}

// A version is the processor for one unchanging set of rules.
type version struct {
	set            *ruleset.Set
	labels         []string                        // by rule
	meta           [][]record.Meta                 // by rule
	schemas        *schema.Cache[[]*schema.Schema] // by rule
	matches, skips *service.MetricCounter
}

func (v *version) Process(_ context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	if rec.IsTombstone() {
		return out, nil
	}
	results, err := v.set.Apply(rec)
	if len(results) == 0 {
		return out, err
	}
	known, err := record.Value.Schema(rec)
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		rule := result.Rule
		v.matches.Incr(1, v.labels[rule.Index])
		if result.Skipped != nil {
			v.skips.Incr(1, v.labels[rule.Index])
			continue
		}
		emitted := rec.Copy()
		emitted.Value = result.JSON
		if result.Topic != "" {
			emitted.Topic = result.Topic
		}
		if known != nil {
			emitted.ValueSchema = v.schemas.Get(known)[rule.Index]
		}
		if meta := v.meta[rule.Index]; len(rec.Meta) == 0 {
			emitted.Meta = meta
		} else {
			emitted.DeleteMeta(metaRuleName) // an earlier rules_transform may have set it
			for _, m := range meta {
				emitted.SetMeta(m)
			}
		}
		out = append(out, emitted)
	}
	return out, nil
}
