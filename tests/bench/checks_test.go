//go:build integration

package bench

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hamba/avro/v2"
)

// A check says which event an output came from, and fails unless it is right.
type check func(output []byte) (id int64, err error)

// A checker makes the check for one run.
type checker func(*run) check

func same[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %+v, want %+v", got, want)
	}
	return nil
}

func (r *run) checkOrder(got typedOrder, decodeErr error) (int64, error) {
	if decodeErr != nil {
		return 0, decodeErr
	}
	got.OrderedAt, got.UpdatedAt = got.OrderedAt.UTC(), got.UpdatedAt.UTC()
	return got.ID, same(got, wantedOrder(got.ID, r.source.note))
}

func jsonRows(r *run) check {
	return func(output []byte) (int64, error) {
		var got typedOrder
		err := json.Unmarshal(output, &got, json.RejectUnknownMembers(true))
		return r.checkOrder(got, err)
	}
}

func avroRows(r *run) check {
	var once sync.Once
	var schema avro.Schema
	return func(output []byte) (int64, error) {
		once.Do(func() { schema = avro.MustParse(r.registry.ByID(int(binary.BigEndian.Uint32(output[1:]))).Text) })
		var got typedOrder
		nullable := struct { // a null leaves a zero, which does not match
			ID        int64      `avro:"id"`
			Shop      *string    `avro:"shop"`
			Customer  *string    `avro:"customer"`
			Status    *string    `avro:"status"`
			Total     *int64     `avro:"total"`
			Note      *string    `avro:"note"`
			OrderedAt *time.Time `avro:"ordered_at"`
			UpdatedAt *time.Time `avro:"updated_at"`
		}{0, &got.Shop, &got.Customer, &got.Status, &got.Total, &got.Note, &got.OrderedAt, &got.UpdatedAt}
		err := avro.Unmarshal(schema, output[5:], &nullable)
		got.ID = nullable.ID
		return r.checkOrder(got, err)
	}
}

func copies(r *run) check {
	return func(output []byte) (int64, error) {
		digits, _, _ := bytes.Cut(bytes.TrimPrefix(output, []byte(`{"data":{"id":`)), []byte(","))
		id, err := strconv.ParseInt(string(digits), 10, 64)
		if err != nil || !bytes.Equal(output, r.source.value(id)) {
			return 0, fmt.Errorf("an event has changed: %s", output)
		}
		return id, nil
	}
}

// alert is what a rule emits.
type alert struct {
	ID   int64  `json:"id"`
	Rule int64  `json:"rule"`
	Text string `json:"text"`
}

func alerts(*run) check {
	return func(output []byte) (int64, error) {
		var got alert
		if err := json.Unmarshal(output, &got, json.RejectUnknownMembers(true)); err != nil {
			return 0, err
		}
		o := wantedOrder(got.ID, "")
		return got.ID, same(got, alert{o.ID, o.ID % shops, fmt.Sprintf("%s paid %d", o.Customer, o.Total)})
	}
}
