package jsondoc

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is a name and a value of an object, both as JSON text.
type Member struct {
	Name, Value jsontext.Value
}

// Members appends the members of the object in doc to dst.
func Members(dst []Member, doc []byte) ([]Member, error) {
	err := Read(doc, func(r *Reader) error {
		return r.Object(func(name jsontext.Value) error {
			value, err := r.Raw()
			dst = append(dst, Member{name, value})
			return err
		})
	})
	return dst, err
}

// Find returns the value of the last member with this name, or nil.
func Find(members []Member, name string) jsontext.Value {
	for i := len(members) - 1; i >= 0; i-- {
		if string(Text(members[i].Name)) == name {
			return members[i].Value
		}
	}
	return nil
}

// AppendObject appends an object with these members.
func AppendObject(dst []byte, members []Member) []byte {
	dst = append(dst, '{')
	for i, m := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, m.Name...), ':'), m.Value...)
	}
	return append(dst, '}')
}

// Text returns the content of a valid JSON string, and any other value as it
// is written. The result is read-only.
func Text(value jsontext.Value) []byte {
	if len(value) < 2 || value[0] != '"' {
		return value
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value) // a Reader has checked it
	return text
}

// AppendString appends text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendString[Text ~string | ~[]byte](dst []byte, text Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// Describe names a kind of value for an error message.
func Describe(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case '0':
		return "a number"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	default:
		return "nothing"
	}
}
