package avro

import (
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// declaration is a type as an Avro schema spells it: a name, a union or an object.
type declaration struct {
	reference string
	union     []*declaration
	object
}

// object has Avro's attributes, and those that Confluent's AvroConverter adds.
type object struct {
	Type        *declaration       `json:"type"`
	Name        string             `json:"name,omitzero"`
	Namespace   *string            `json:"namespace,omitzero"`
	Doc         string             `json:"doc,omitzero"`
	Fields      []fieldDeclaration `json:"fields,omitzero"`
	Symbols     []string           `json:"symbols,omitzero"`
	Items       *declaration       `json:"items,omitzero"`
	Values      *declaration       `json:"values,omitzero"`
	Size        *looseInt          `json:"size,omitzero"`
	LogicalType string             `json:"logicalType,omitzero"`
	Precision   looseInt           `json:"precision,omitzero"`
	Scale       *looseInt          `json:"scale,omitzero"`
	Aliases     []string           `json:"aliases,omitzero"`
	Default     string             `json:"default,omitzero"` // of an enum

	ConnectType         string            `json:"connect.type,omitzero"`
	ConnectName         string            `json:"connect.name,omitzero"`
	ConnectVersion      int               `json:"connect.version,omitzero"`
	ConnectParameters   map[string]string `json:"connect.parameters,omitempty"`
	ConnectDefault      jsontext.Value    `json:"connect.default,omitzero"`
	ConnectInternalType string            `json:"connect.internal.type,omitzero"`
}

type fieldDeclaration struct {
	Name    string         `json:"name"`
	Type    *declaration   `json:"type"`
	Doc     string         `json:"doc,omitzero"`
	Default jsontext.Value `json:"default,omitzero"`
	Aliases []string       `json:"aliases,omitzero"`
}

func (d *declaration) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	switch in.PeekKind() {
	case '"':
		return json.UnmarshalDecode(in, &d.reference)
	case '[':
		return json.UnmarshalDecode(in, &d.union)
	default:
		return json.UnmarshalDecode(in, &d.object)
	}
}

func (d *declaration) MarshalJSONTo(out *jsontext.Encoder) error {
	switch {
	case d.reference != "":
		return json.MarshalEncode(out, d.reference)
	case d.union != nil:
		return json.MarshalEncode(out, d.union)
	default:
		return json.MarshalEncode(out, &d.object)
	}
}

// looseInt also reads a number in quotes, as some producers write a scale.
type looseInt int

// notAnInt is what a looseInt makes of anything else.
const notAnInt looseInt = math.MinInt32

func (n *looseInt) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	value, err := in.ReadValue()
	if json.Unmarshal(value, (*int)(n), json.StringifyNumbers(value.Kind() == '"')) != nil {
		*n = notAnInt
	}
	return err
}

// lenient lets an attribute be of any JSON type. Avro allows attributes of one's
// own, and they may be named like one that means something on another type.
var lenient = json.WithUnmarshalers(json.JoinUnmarshalers(orIgnored[string](), orIgnored[int](), orIgnored[[]string](), orIgnored[map[string]string]()))

func orIgnored[T any]() *json.Unmarshalers {
	return json.UnmarshalFunc(func(value []byte, target *T) error {
		var read T
		if json.Unmarshal(value, &read) == nil {
			*target = read
		}
		return nil
	})
}
