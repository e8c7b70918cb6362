package protobuf

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/nekton/nekton/internal/schema"
	"github.com/nekton/nekton/internal/schema/typed"
)

// appendDynamic writes a Struct, a Value or a ListValue. Their numbers are all doubles
// but have no schema to say so, so a whole one gets a fraction.
func appendDynamic(dst []byte, m protoreflect.Message, kind schema.Kind) ([]byte, error) {
	text, err := appendCanonical(nil, m, kind)
	if err != nil {
		return nil, err
	}
	copied := 0
	for in := jsontext.NewDecoder(bytes.NewBuffer(text)); ; {
		token, err := in.ReadToken()
		if errors.Is(err, io.EOF) {
			return append(dst, text[copied:]...), nil
		}
		if err != nil {
			return nil, schema.ErrTooDeep // the text is valid otherwise
		}
		if token.Kind() == '0' && typed.IsInteger([]byte(token.String())) {
			end := int(in.InputOffset())
			dst, copied = append(append(dst, text[copied:end]...), ".0"...), end
		}
	}
}
