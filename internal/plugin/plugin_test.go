package plugin_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// failure is the error that a payload asks for.
func failure(r *record.Record) error {
	cause := errors.New("as asked")
	return map[string]error{
		"bad": cause, "fatal": fault.Fatal(cause),
		"skip": &fault.BadRecordError{Err: cause, OnError: fault.Skip}, "stop": &fault.BadRecordError{Err: cause, OnError: fault.Stop},
	}[string(r.Value)]
}

type obedientSink struct{}

func (obedientSink) Connect(context.Context) error { return nil }
func (obedientSink) Close(context.Context) error   { return nil }

func (obedientSink) Write(_ context.Context, batch *plugin.Batch) error {
	for i, r := range batch.Good() {
		if err := failure(r); err != nil {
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
		return func(_ context.Context, r *record.Record) error { return failure(r) }
	})
	plugin.RegisterOutput("obedient", spec(), nil, func(plugin.Config, *service.Resources) (plugin.Sink, error) { return obedientSink{}, nil })
}

func messages(payloads ...string) (batch service.MessageBatch) {
	for _, payload := range payloads {
		batch = append(batch, plugintest.Message(payload))
	}
	return batch
}

func kinds(errs []error) (kinds []fault.Kind) {
	for _, err := range errs {
		kinds = append(kinds, fault.KindOf(err))
	}
	return kinds
}

const ok = fault.Untyped

func TestNothingOvertakesAProcessorsFatalError(t *testing.T) {
	batch := plugintest.FromKafka(t.Context(), fault.Skip, messages("a", "bad", "fatal", "b")...)
	var errs []error
	for _, msg := range plugintest.Processor(t, "obedient: {}").Process(batch...) {
		errs = append(errs, msg.GetError())
	}
	assert.Equal(t, []fault.Kind{ok, fault.KindBad, fault.KindFatal, fault.KindFatal}, kinds(errs))

	origin := plugin.RecordOf(batch[0]).Origin
	halted, isHalted := errors.AsType[*record.Halted](origin.End(false))
	require.True(t, isHalted)
	assert.EqualValues(t, 2, halted.Offset)
}

func TestARecordsOwnPolicyOutranksTheInputs(t *testing.T) {
	output := plugintest.Output(t, "obedient: {}")
	assert.Equal(t, []fault.Kind{fault.KindBad, ok}, kinds(output.Write(plugintest.FromKafka(t.Context(), fault.Stop, messages("skip", "a")...)...)))
	assert.Equal(t, []fault.Kind{fault.KindBad, fault.KindTransient}, kinds(output.Write(plugintest.FromKafka(t.Context(), fault.Skip, messages("stop", "a")...)...)))
}

func TestBehindOtherInputsTheOutputActsOnThePolicy(t *testing.T) {
	var reported error
	plugin.OnFatal(func(err error) { reported = err })
	output := plugintest.Output(t, "obedient: {}")
	assert.Equal(t, []fault.Kind{ok, fault.KindBad, ok}, kinds(output.Write(messages("skip", "bad", "a")...)))
	require.NoError(t, reported)

	output.Write(messages("stop")...)
	assert.EqualError(t, reported, "obedient: as asked")
	assert.Equal(t, []fault.Kind{fault.KindFatal}, kinds(output.Write(messages("a")...)))
}

func TestBoundedRetriesEndFatally(t *testing.T) {
	attempts := 0
	err := plugin.NewRetrier(service.MockResources(), plugin.Backoff{Attempts: 3}).Do(t.Context(), func() error {
		attempts++
		return fault.Transient(errors.New("503"))
	})
	assert.Equal(t, 3, attempts)
	assert.Equal(t, fault.KindFatal, fault.KindOf(err))
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	backoff := plugin.Backoff{First: time.Second, Max: 5 * time.Second}
	for failures, least := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 1000: 5 * time.Second} {
		assert.InDelta(t, 1.125, float64(backoff.Wait(failures))/float64(least), 0.125)
	}
}
