package plugin

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// Interpolation is a field whose text may hold Bloblang, as in ${! @kafka_topic }.
// It sees a record as that reached the component.
type Interpolation struct {
	field  string
	parsed *service.InterpolatedString
}

// Interpolation reads an interpolated field. It is nil if the field is absent.
func (c Config) Interpolation(name string) *Interpolation {
	if parsed := Field(c, name, c.Parsed.FieldInterpolatedString); parsed != nil {
		return &Interpolation{c.prefix + name, parsed}
	}
	return nil
}

// Static returns the field's text if that is the same for every record.
func (i *Interpolation) Static() (text string, static bool) { return i.parsed.Static() }

// Text returns the field's text for one record.
func (i *Interpolation) Text(r *record.Record) (string, error) {
	if text, static := i.Static(); static {
		return text, nil
	}
	return i.hideError(i.parsed.TryString(messageOf(r)))
}

// Over returns what gives the field's text for each record of a batch. Unlike
// Text, it lets the expression look at the rest of the batch.
func (i *Interpolation) Over(batch *Batch) func(index int) (string, error) {
	if text, static := i.Static(); static {
		return func(int) (string, error) { return text, nil }
	}
	messages := make(service.MessageBatch, len(batch.Records))
	for index := range messages {
		messages[index] = messageOf(&batch.Records[index])
	}
	executor := messages.InterpolationExecutor(i.parsed)
	return func(index int) (string, error) { return i.hideError(executor.TryString(index)) }
}

// hideError keeps Bloblang's error, which may quote the payload, out of the logs.
func (i *Interpolation) hideError(text string, err error) (string, error) {
	if err != nil {
		return "", fault.Hide("the interpolation in "+i.field+" failed", err)
	}
	return text, nil
}
