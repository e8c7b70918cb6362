package plugin

import (
	"regexp"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/record"
)

// Interpolation is a field whose text may hold Bloblang, as in ${! @kafka_topic }.
// It sees a record as that reached the component.
type Interpolation struct {
	field  string
	parsed *service.InterpolatedString
	// If all that it does is to put one piece of metadata between two texts, these
	// are the three. No message need then be made of a record.
	prefix, name, suffix string
}

var onlyMetadata = regexp.MustCompile(`^([^$]*)\$\{! *@(\w+) *\}([^$]*)$`)

// Interpolation reads an interpolated field. It is nil if the field is absent.
func (c Config) Interpolation(name string) *Interpolation {
	if parsed := Field(c, name, c.Parsed.FieldInterpolatedString); parsed != nil {
		i := &Interpolation{field: c.prefix + name, parsed: parsed}
		if match := onlyMetadata.FindStringSubmatch(c.String(name)); match != nil {
			i.prefix, i.name, i.suffix = match[1], match[2], match[3]
		}
		return i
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
	value := r.Topic
	if i.name != record.MetaTopic {
		value = r.MetaText(i.name)
	}
	if value != "" && r.Message == nil {
		return i.prefix + value + i.suffix, nil
	}
	return i.hideError(i.parsed.TryString(messageOf(r)))
}

// Over returns what gives the field's text for each record of a batch. Unlike
// Text, it lets the expression look at the rest of the batch.
func (i *Interpolation) Over(batch *Batch) func(index int) (string, error) {
	if _, static := i.Static(); static || i.name != "" {
		return func(index int) (string, error) { return i.Text(&batch.Records[index]) }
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
