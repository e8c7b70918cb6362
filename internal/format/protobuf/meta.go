package protobuf

import (
	"strconv"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/nekton/nekton/internal/schema"
)

const fieldMeta = "confluent.field_meta"

// refined returns s as the field's confluent.field_meta describes it. That is where
// ProtobufConverter keeps a decimal's scale and a small integer's width.
func (t *types) refined(s *schema.Schema, f protoreflect.FieldDescriptor) *schema.Schema {
	if scale, err := strconv.Atoi(parameter(f, "scale")); (err == nil || t.model.Connect) && s.IsVariableDecimal() {
		precision, _ := strconv.Atoi(parameter(f, "precision")) // it is optional
		return &schema.Schema{Kind: schema.Decimal, Precision: max(precision, 0), Scale: scale}
	}
	if narrow := schema.Kind(parameter(f, "connect.type")); s.Kind == schema.Int32 && (narrow == schema.Int8 || narrow == schema.Int16) {
		return &schema.Schema{Kind: narrow}
	}
	return s
}

func parameter(f protoreflect.FieldDescriptor, name string) string {
	for option, meta := range f.Options().ProtoReflect().Range {
		if option.FullName() != fieldMeta || option.Message() == nil || option.IsList() {
			continue
		}
		// A reference may bring a meta.proto of its own.
		if params := option.Message().Fields().ByName("params"); params != nil && params.IsMap() && params.MapKey().Kind() == protoreflect.StringKind {
			if value := meta.Message().Get(params).Map().Get(protoreflect.ValueOfString(name).MapKey()); value.IsValid() {
				return value.String()
			}
		}
	}
	return ""
}
