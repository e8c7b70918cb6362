package console

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/pipeline/dryrun"
)

// Following a busy topic costs as much as its pipeline does, so it is kept short.
const (
	mostTaps    = 4
	mostRecords = 50
	longestTap  = 10 * time.Minute
	shownBytes  = 4096
)

var errEnough = errors.New("enough records")

// event is one line of the answer: either a record, or how the following goes.
type event struct {
	Status   string `json:"status,omitempty"`
	Position string `json:"position,omitempty"`
	Note     string `json:"note,omitempty"`
	Key      string `json:"key,omitempty"`
	Value    string `json:"value,omitempty"`
}

// records follows the pipeline's topics from outside its group, so any worker sees every partition.
func (c *console) records(w http.ResponseWriter, r *http.Request) {
	if c.taps == nil {
		c.refuse(w, r, http.StatusForbidden, "Live records are not allowed", "Start the worker with --allow-live-records.")
		return
	}
	definition, err := c.Definition(r.PathValue("name"))
	if err == nil && (len(definition.Setup.Inputs()) != 1 || definition.Setup.Inputs()[0].Name != "kafka") {
		err = errors.New("the pipeline does not have one kafka input and no other")
	}
	if err != nil {
		c.refuse(w, r, http.StatusConflict, "Its records cannot be followed", sentence(c.Loader.Redact(err.Error())))
		return
	}
	select {
	case c.taps <- struct{}{}:
		defer func() { <-c.taps }()
	default:
		c.refuse(w, r, http.StatusTooManyRequests, "Too many pages are following records", "Try again when one has ended.")
		return
	}

	w.Header().Set("Content-Type", "application/jsonl")
	w.Header().Set("Cache-Control", "no-store")
	encoder, controller := jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), http.NewResponseController(w)
	ctx, cancel := context.WithTimeout(r.Context(), longestTap)
	defer cancel()
	_ = controller.SetWriteDeadline(time.Now().Add(longestTap + time.Minute)) // for a page that has stopped reading
	send := func(e event) error { return errors.Join(json.MarshalEncode(encoder, e), controller.Flush()) }
	tap, shown := dryrun.Tap{Setup: definition.Setup, Input: definition.Setup.Inputs()[0]}, 0
	tap.Started = func(topics []string) {
		_ = send(event{Status: "Waiting for new records of: " + strings.Join(topics, ", ")})
	}
	tap.Show = func(t dryrun.Tapped) error {
		err := send(c.eventOf(t))
		if shown++; shown == mostRecords {
			return errEnough
		}
		return err
	}
	switch err := tap.Run(ctx); {
	case errors.Is(err, errEnough):
		_ = send(event{Status: "That is as many as are shown at a time."})
	case ctx.Err() != nil:
		_ = send(event{Status: "It has stopped, since it has been following for a long time."})
	default:
		_ = send(event{Status: "It has stopped: " + c.Loader.Redact(err.Error())})
	}
}

func (c *console) eventOf(t dryrun.Tapped) event {
	shown := func(data []byte) string {
		text := c.Loader.Redact(string(data))
		if len(text) > shownBytes {
			return text[:shownBytes] + "…"
		}
		return text
	}
	e := event{Position: t.String(), Note: c.Loader.Redact(t.Note), Key: shown(t.Key), Value: shown(t.Value)}
	if t.Note == "" && t.Value == nil {
		e.Note = "a tombstone"
	}
	return e
}
