package jsondoc

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRawLikeReadsWhatRawReads(t *testing.T) {
	read := func(doc string, next func(*Reader) ([]byte, error)) (values []string, err error) {
		err = Read([]byte(doc), func(r *Reader) error {
			return r.Array(func() error {
				value, err := next(r)
				values = append(values, string(value))
				return err
			})
		})
		return values, err
	}
	for _, doc := range []string{`[ "a\"b" , "a\"bc", "a", 12, {}]`, `["a\"b""]`, `["a\"b`, `["a\q"]`} {
		want, wantErr := read(doc, func(r *Reader) ([]byte, error) { return r.Raw() })
		for _, known := range []string{"", `"a\"b"`, `1`, `{}`} {
			got, err := read(doc, func(r *Reader) ([]byte, error) { return r.RawLike(known) })
			assert.Equal(t, want, got)
			assert.Equal(t, wantErr, err)
		}
	}
}
