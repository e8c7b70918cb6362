package plugin_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// failure is the error that a payload asks for.
func failure(msg *service.Message) error {
	cause := errors.New("as asked")
	return map[string]error{
		"bad": cause, "fatal": record.Fatal(cause),
		"skip": &record.BadRecordError{Err: cause, OnError: record.Skip}, "stop": &record.BadRecordError{Err: cause, OnError: record.Stop},
	}[string(record.Payload(msg))]
}

type obedientSink struct{}

func (obedientSink) Connect(context.Context) error { return nil }
func (obedientSink) Close(context.Context) error   { return nil }

func (obedientSink) Write(_ context.Context, batch *plugin.Batch) error {
	for i, msg := range batch.Good() {
		if err := failure(msg); err != nil {
			batch.Fail(i, err)
		}
	}
	return nil
}

func init() {
	spec := func() *service.ConfigSpec {
		return service.NewConfigSpec().Field(service.NewBoolField("unused").Optional())
	}
	plugin.RegisterPure("obedient", spec(), func(plugin.Config) plugin.InPlace {
		return func(_ context.Context, msg *service.Message) error { return failure(msg) }
	})
	plugin.RegisterOutput("obedient", spec(), nil, func(plugin.Config, *service.Resources) (plugin.Sink, error) { return obedientSink{}, nil })
}

func messages(payloads ...string) (batch service.MessageBatch) {
	for _, payload := range payloads {
		batch = append(batch, plugintest.Message(payload))
	}
	return batch
}

func kinds(errs []error) (kinds []record.Kind) {
	for _, err := range errs {
		kinds = append(kinds, record.KindOf(err))
	}
	return kinds
}

const ok = record.Untyped

func TestNothingOvertakesAProcessorsFatalError(t *testing.T) {
	batch := plugintest.FromKafka(t.Context(), record.Skip, messages("a", "bad", "fatal", "b")...)
	var errs []error
	for _, msg := range plugintest.Processor(t, "obedient: {}").Process(batch...) {
		errs = append(errs, msg.GetError())
	}
	assert.Equal(t, []record.Kind{ok, record.KindBad, record.KindFatal, record.KindFatal}, kinds(errs))

	origin, _ := record.OriginOf(batch[0])
	halted, isHalted := errors.AsType[*record.Halted](origin.End())
	require.True(t, isHalted)
	assert.EqualValues(t, 2, halted.Offset)
}

func TestARecordsOwnPolicyOutranksTheInputs(t *testing.T) {
	output := plugintest.Output(t, "obedient: {}")
	assert.Equal(t, []record.Kind{record.KindBad, ok}, kinds(output.Write(plugintest.FromKafka(t.Context(), record.Stop, messages("skip", "a")...)...)))
	assert.Equal(t, []record.Kind{record.KindBad, record.KindTransient}, kinds(output.Write(plugintest.FromKafka(t.Context(), record.Skip, messages("stop", "a")...)...)))
}

func TestBehindOtherInputsTheOutputActsOnThePolicy(t *testing.T) {
	var reported error
	plugin.OnFatal(func(err error) { reported = err })
	output := plugintest.Output(t, "obedient: {}")
	assert.Equal(t, []record.Kind{ok, record.KindBad, ok}, kinds(output.Write(messages("skip", "bad", "a")...)))
	require.NoError(t, reported)

	output.Write(messages("stop")...)
	assert.EqualError(t, reported, "obedient: as asked")
	assert.Equal(t, []record.Kind{record.KindFatal}, kinds(output.Write(messages("a")...)))
}

func TestBoundedRetriesEndFatally(t *testing.T) {
	attempts := 0
	err := plugin.NewRetrier(service.MockResources(), plugin.Backoff{Attempts: 3}).Do(t.Context(), func() error {
		attempts++
		return record.Transient(errors.New("503"))
	})
	assert.Equal(t, 3, attempts)
	assert.Equal(t, record.KindFatal, record.KindOf(err))
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	backoff := plugin.Backoff{First: time.Second, Max: 5 * time.Second}
	for failures, least := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 1000: 5 * time.Second} {
		assert.InDelta(t, 1.125, float64(backoff.Wait(failures))/float64(least), 0.125)
	}
}
