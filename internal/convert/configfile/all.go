package configfile

import (
	"slices"
	"strings"
)

// Found is one of the connectors in a file.
type Found struct {
	File
	Name string // empty if the file does not say
	Err  error  // why it cannot be read
}

// ReadAll is Read for every connector that a file holds.
func ReadAll(data []byte, o Options) (all []Found, err error) {
	found, err := o.read(data)
	if err == nil && len(found) == 0 {
		err = o.nothingFound()
	}
	for _, c := range found {
		if c.name == "" {
			c.name = strings.TrimSpace(c.value("name"))
		}
		if c.err == nil {
			c.err = o.check(c.File)
		}
		all = append(all, Found{c.File, c.name, c.err})
	}
	return all, err
}

// ReadProperties reads a file that can only be Java properties. The last value of a key counts.
func ReadProperties(data []byte) (map[string]string, error) {
	text, err := Options{Path: ".properties"}.decode(data)
	if err != nil {
		return nil, err
	}
	entries, err := readProperties(text)
	return File{Entries: entries}.Map(), err
}

// Map returns each key's last value.
func (f File) Map() map[string]string {
	values := make(map[string]string, len(f.Entries))
	for _, e := range f.Entries {
		values[e.Key] = e.Value
	}
	return values
}

// FromMap returns settings that came from no file, in the order of their keys.
func FromMap(values map[string]string) (f File) {
	for key, value := range values {
		f.Entries = append(f.Entries, Entry{Key: key, Value: value})
	}
	slices.SortFunc(f.Entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return f
}
