package jsondoc

import "github.com/go-json-experiment/json/jsontext"

// RawLike is Raw for a value that is usually the same as in the last document.
// If it is the string known, which Raw once returned, it is not scanned again.
func (r *Reader) RawLike(known string) (jsontext.Value, error) {
	if r.peek() == '"' && known != "" {
		if end := r.at + len(known); end <= len(r.doc) && string(r.doc[r.at:end]) == known {
			start := r.at
			r.at = end
			return r.doc[start:end:end], nil
		}
	}
	return r.Raw()
}
