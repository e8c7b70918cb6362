// Package private reaches the parts of Benthos that it has no public call for. Its
// version is pinned, and every use is tested, so an upgrade cannot break one unseen.
package private

import "reflect"

// Field follows field names from a pointer to a struct, and returns a value that can be read and set.
func Field(pointer any, names ...string) reflect.Value {
	value := reflect.ValueOf(pointer)
	for _, name := range names {
		for value.Kind() != reflect.Struct {
			value = value.Elem()
		}
		value = value.FieldByName(name)
		value = reflect.NewAt(value.Type(), value.Addr().UnsafePointer()).Elem()
	}
	return value
}
