package plugin

import (
	"context"
	"errors"
	"regexp"

	"github.com/redpanda-data/benthos/v4/public/service"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// Children are the processors, ours or Benthos's, that a field lists.
type Children []*service.OwnedProcessor

// Children builds the processors that a field lists.
func (c Config) Children(name string) Children { return Field(c, name, c.Parsed.FieldProcessorList) }

var obfuscateKey = regexp.MustCompile(`\bobfuscate["']?(?::|\s*[,}\n])`)

// ListsMasker reports whether obfuscate is among a field's processors, at any depth.
// Benthos does not show what it has built, so this goes by the text.
func (c Config) ListsMasker(name string) bool {
	text, err := yaml.Marshal(Field(c, name, c.Parsed.FieldAny))
	return err != nil || obfuscateKey.Match(text)
}

// Process implements Processor. The children see r as it reached their parent,
// and a child's failure comes back on its record.
func (children Children) Process(ctx context.Context, r *record.Record, out []*record.Record) ([]*record.Record, error) {
	batches, err := service.ExecuteProcessors(ctx, children, service.MessageBatch{messageOf(r).Copy()})
	if err != nil { // the pipeline is stopping
		return nil, fault.Transient(err)
	}
	for _, batch := range batches {
		for _, msg := range batch {
			out = append(out, RecordOf(msg))
		}
	}
	return out, nil
}

// Close closes every child.
func (children Children) Close(ctx context.Context) (err error) {
	for _, child := range children {
		err = errors.Join(err, child.Close(ctx))
	}
	return err
}
