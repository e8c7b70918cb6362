package main

import (
	"io"
	"reflect"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/sirupsen/logrus"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/private"
)

// redactLog keeps secrets out of every log line. Benthos's components quote URLs and
// other settings in their errors.
func redactLog(log *service.Logger, loader *pipeline.Loader) {
	private.Field(log, "m", "entry").Interface().(*logrus.Entry).Logger.AddHook(redactingHook{loader})
}

type redactingHook struct{ loader *pipeline.Loader }

func (redactingHook) Levels() []logrus.Level { return logrus.AllLevels }

func (h redactingHook) Fire(entry *logrus.Entry) error {
	entry.Message = h.loader.Redact(entry.Message)
	for name, value := range entry.Data {
		switch value := value.(type) {
		case string:
			entry.Data[name] = h.loader.Redact(value)
		case error:
			entry.Data[name] = h.loader.Redact(value.Error())
		}
	}
	return nil
}

// redactOutput does the same for what "lint", "echo" and "test" print.
func redactOutput(benthos *service.CLIOptBuilder, loader *pipeline.Loader) {
	for _, name := range []string{"Stdout", "Stderr"} {
		field := private.Field(benthos, "opts", name)
		field.Set(reflect.ValueOf(loader.Redacting(field.Interface().(io.Writer))))
	}
}
