package cliargs

import (
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/nekton/nekton/internal/pipeline"
)

// NewLog returns a log without secrets, for a command that builds its pipelines itself.
func NewLog(loader *pipeline.Loader, out io.Writer, level, format string) (*slog.Logger, error) {
	var least slog.Level
	if least.UnmarshalText([]byte(level)) != nil {
		return nil, fmt.Errorf("--log-level: %q is not debug, info, warn or error", level)
	}
	options := &slog.HandlerOptions{Level: least, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		switch {
		case a.Key == "label" && a.Value.String() == "":
			return slog.Attr{}
		case a.Key == slog.LevelKey:
			return slog.String(a.Key, strings.ToLower(a.Value.String()))
		case a.Value.Kind() == slog.KindString, a.Value.Kind() == slog.KindAny:
			return slog.String(a.Key, loader.Redact(strings.TrimSpace(a.Value.String())))
		}
		return a
	}}
	switch strings.ToLower(format) {
	case "logfmt":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	}
	return nil, fmt.Errorf("--log-format: %q is not logfmt or json", format)
}
