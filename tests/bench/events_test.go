//go:build integration

package bench

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const shops = 100

// order is a row, with its times as an event has them or as they come out.
type order[OrderedAt, UpdatedAt comparable] struct {
	ID        int64     `json:"id" avro:"id"`
	Shop      string    `json:"shop" avro:"shop"`
	Customer  string    `json:"customer" avro:"customer"`
	Status    string    `json:"status" avro:"status"`
	Total     int64     `json:"total" avro:"total"`
	Note      string    `json:"note" avro:"note"`
	OrderedAt OrderedAt `json:"ordered_at" avro:"ordered_at"`
	UpdatedAt UpdatedAt `json:"updated_at" avro:"updated_at"`
}

type (
	rawOrder   = order[string, int64] // Qlik's text, and epoch microseconds
	typedOrder = order[time.Time, time.Time]
)

type event struct {
	Data    rawOrder     `json:"data" avro:"data"`
	Before  *rawOrder    `json:"beforeData" avro:"beforeData"`
	Headers eventHeaders `json:"headers" avro:"headers"`
}

type eventHeaders struct {
	Operation      string `json:"operation" avro:"operation"`
	ChangeSequence string `json:"changeSequence" avro:"changeSequence"`
	Timestamp      string `json:"timestamp" avro:"timestamp"`
	StreamPosition string `json:"streamPosition" avro:"streamPosition"`
	TransactionID  string `json:"transactionId" avro:"transactionId"`
	ChangeMask     string `json:"changeMask" avro:"changeMask"`
	ColumnMask     string `json:"columnMask" avro:"columnMask"`
}

var firstOrder = time.Date(2024, 1, 31, 10, 0, 0, 0, time.UTC)

// note is the text that makes an event about so many bytes of JSON.
func note(eventBytes int) string {
	const phrase, rest = "handle with care, ", 560
	return strings.Repeat(phrase, max((eventBytes-rest)/2/len(phrase), 1))
}

// wantedOrder is what event number id must become.
func wantedOrder(id int64, note string) typedOrder {
	ordered := firstOrder.Add(time.Duration(id) * 1237 * time.Millisecond)
	return typedOrder{
		ID: id, Shop: "shop" + strconv.FormatInt(id%shops, 10), Customer: "customer" + strconv.FormatInt(id*7919%1_000_000, 10),
		Status: "paid", Total: id * 31 % 100_000, Note: note, OrderedAt: ordered, UpdatedAt: ordered.Add(90 * time.Minute),
	}
}

// newEvent returns an update, with the row before and after.
func newEvent(id int64, note string) event {
	o := wantedOrder(id, note)
	row := rawOrder{o.ID, o.Shop, o.Customer, o.Status, o.Total, o.Note, o.OrderedAt.Format("2006-01-02 15:04:05.000"), o.UpdatedAt.UnixMicro()}
	before := row
	before.Status = "open"
	return event{row, &before, eventHeaders{
		Operation: "UPDATE", ChangeSequence: fmt.Sprintf("20240131%027d", id), Timestamp: o.UpdatedAt.Format("2006-01-02T15:04:05.000"),
		StreamPosition: strconv.FormatInt(id, 16), TransactionID: strconv.FormatInt(id/10, 16), ChangeMask: "08", ColumnMask: "FF",
	}}
}
