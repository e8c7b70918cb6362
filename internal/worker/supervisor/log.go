package supervisor

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/plugin"
)

// componentLog is the log that Benthos's components get. Benthos sets a path and a label again
// at each level, of which only the last is meant. Its processors quote records in their errors.
type componentLog struct {
	slog.Handler
	attrs []slog.Attr
	// container is the label of the innermost plugin.Contained, if any.
	container string
}

func (l componentLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	l.attrs = slices.Clone(l.attrs)
	for _, added := range attrs {
		if added.Key == "label" && strings.HasPrefix(added.Value.String(), containerLabel) {
			l.container = added.Value.String()
			continue
		}
		l.attrs = append(slices.DeleteFunc(l.attrs, func(a slog.Attr) bool { return a.Key == added.Key }), added)
	}
	return l
}

func (l componentLog) Handle(ctx context.Context, entry slog.Record) error {
	if entry.Level == slog.LevelInfo && strings.Contains(entry.Message, plugin.Contained) { // the input in it says the same
		return nil
	}
	kind, name, _ := strings.Cut(strings.TrimPrefix(l.container, containerLabel), "_")
	if kind == "processor" && name != "log" && entry.Level >= slog.LevelError && !l.Enabled(ctx, slog.LevelDebug) {
		entry.Message = "The " + name + " processor failed (log level debug shows the error, which may quote the record)"
	}
	entry = entry.Clone()
	entry.AddAttrs(l.attrs...)
	return l.Handler.Handle(ctx, entry)
}
