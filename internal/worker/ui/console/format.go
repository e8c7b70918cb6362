package console

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker"
)

var functions = template.FuncMap{
	"segment": url.PathEscape,
	"count":   humanize.Comma,
	"rate":    rate,
	"age":     age,
	"tone":    func(state status.State) string { return tones[state] },
	"minutes": func() int { return int(worker.HistorySpan.Minutes()) },
	"join":    strings.Join,
}

var tones = map[status.State]string{status.Running: "good", status.Starting: "info", status.Waiting: "warn", status.Failed: "bad"}

func rate(perSecond float64) string {
	if perSecond < 10 {
		return humanize.FtoaWithDigits(perSecond, 1)
	}
	return humanize.Comma(int64(perSecond + 0.5))
}

func age(since time.Time) string {
	switch d := max(time.Since(since), 0); { // another worker's clock may be ahead
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d days", d/(24*time.Hour))
	}
}

// sentence takes the text of one of our own errors.
func sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." }
