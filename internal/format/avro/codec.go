// Package avro converts between Avro's binary encoding and nekton's JSON
// payloads, directly, by a plan compiled once per schema.
//
// It parses schemas itself, because the Go libraries pass long defaults through
// a float and refuse names and defaults that registries hold.
package avro

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/schema"
)

// Codec is a compiled schema, safe for concurrent use.
type Codec struct {
	root *node
	text string
	// derived is set if the Avro schema was made from the payload's own. A number in a
	// date field then means that the payload's schema is stale, so it is not read as an
	// epoch count.
	derived bool
}

// Schema returns the type of the payloads.
func (c *Codec) Schema() *schema.Schema { return c.root.meaning }

// String returns the Avro schema.
func (c *Codec) String() string { return c.text }

// IsBytes reports whether the whole schema is Avro's bytes type.
func (c *Codec) IsBytes() bool { return c.root.wire == wireBytes }

// wireType is how a value is encoded.
type wireType uint8

const (
	wireNull wireType = iota
	wireBoolean
	wireInt
	wireLong
	wireFloat
	wireDouble
	wireBytes
	wireString
	wireFixed
	wireEnum
	wireArray
	wireMap
	wireRecord
	wireUnion
)

var wireNames = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "fixed", "enum", "array", "map", "record", "union"}

// node is one step of a plan.
type node struct {
	wire    wireType
	meaning *schema.Schema
	name    string      // of a fixed, an enum or a record
	epoch   schema.Kind // set if an int or a long counts time

	items     *node
	fields    []field // in the order of meaning.Fields, unless this is a variable-scale decimal
	branches  []*node
	preferred []int // the order in which to try branches

	// For reading what another schema wrote.
	aliases       []string
	defaultSymbol string

	// For Connect's model.
	members        []int // if a union reads as a struct, the field for each branch
	entries        bool  // an array reads as a map
	isMapEntry     bool
	connectDefault jsontext.Value
}

type field struct {
	*node
	name     string
	prefix   []byte // a comma, the quoted name and a colon
	fallback string // the default in payload form, if any

	formerNames     []string
	declaredDefault jsontext.Value
}

func (n *node) isVariableDecimal() bool {
	return n.wire == wireRecord && n.meaning.Kind == schema.Any
}

// logicalTypes is those of Avro that need no attributes.
var logicalTypes = []struct {
	name  string
	wire  wireType
	kind  schema.Kind
	local bool
}{
	{"uuid", wireString, schema.UUID, false},
	{"date", wireInt, schema.Date, false},
	{"time-millis", wireInt, schema.TimeMillis, false},
	{"time-micros", wireLong, schema.TimeMicros, false},
	{"timestamp-millis", wireLong, schema.TimestampMillis, false},
	{"timestamp-micros", wireLong, schema.TimestampMicros, false},
	{"timestamp-nanos", wireLong, schema.TimestampNanos, false},
	{"local-timestamp-millis", wireLong, schema.TimestampMillis, true},
	{"local-timestamp-micros", wireLong, schema.TimestampMicros, true},
	{"local-timestamp-nanos", wireLong, schema.TimestampNanos, true},
}

// plainKinds is what each wire type means without a logical type.
var plainKinds = []schema.Kind{
	schema.Any, schema.Boolean, schema.Int32, schema.Int64, schema.Float32, schema.Float64, schema.Bytes,
	schema.String, schema.Fixed, schema.Enum, schema.Array, schema.Map, schema.Record, schema.Union,
}
