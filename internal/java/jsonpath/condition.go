// Package jsonpath tests documents against conditions in Jayway's JsonPath, such as
// $.order[?(@.total > 10 && @.country in ['DE', 'FR'])].
//
// It reads a path of names and indexes that ends in one filter. Whatever else Jayway
// has is refused. Unlike Jayway, it tells a missing field from one that does not match.
package jsonpath

import (
	"errors"
	"math/big"
	"slices"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
)

// ErrMissing is the error for a document in which a field of the condition is absent
// or null. A null is a value only where the condition compares it with null.
var ErrMissing = errors.New("a field that the condition reads is missing or null")

// Condition is safe for concurrent use.
type Condition struct {
	subject path
	test    test
}

// test looks at the value that @ stands for.
type test func(current jsontext.Value) (bool, error)

// Matches tests a document, which must be valid JSON. A list matches if any element does.
func (c *Condition) Matches(doc jsontext.Value) (bool, error) {
	subject := c.subject.find(doc)
	switch subject.Kind() {
	case 0, 'n':
		return false, ErrMissing
	case '{':
		return c.test(subject)
	case '[':
		var missing error
		for _, element := range elements(subject) {
			matches, err := c.test(element)
			if matches && err == nil {
				return true, nil
			} else if err != nil {
				missing = err
			}
		}
		return false, missing
	}
	return false, errors.New("the filter needs an object or a list, and found " + jsondoc.Describe(subject.Kind()))
}

type path []step

// step is a member's name, or an element's index if that is not negative.
type step struct {
	name  string
	index int
}

// find returns nil if there is no such value.
func (p path) find(value jsontext.Value) jsontext.Value {
	for _, s := range p {
		if s.index < 0 {
			var room [32]jsondoc.Member
			members, _ := jsondoc.Members(room[:0], value) // none if it is no object
			value = jsondoc.Find(members, s.name)
		} else if list := elements(value); s.index < len(list) {
			value = list[s.index]
		} else {
			return nil
		}
	}
	return value
}

// elements returns none of what is no list.
func elements(value jsontext.Value) (list []jsontext.Value) {
	_ = jsondoc.Read(value, func(r *jsondoc.Reader) error {
		return r.Array(func() error {
			element, err := r.Raw()
			list = append(list, element)
			return err
		})
	})
	return list
}

// equal is Jayway's ==, by which a number equals a string that spells it.
func equal(left, right jsontext.Value) bool {
	switch l, r := left.Kind(), right.Kind(); {
	case l == '0' && (r == '0' || r == '"'):
		order, ok := compareNumbers(left, right)
		return ok && order == 0
	case l == '"' && (r == '0' || r == '"'):
		return string(jsondoc.Text(left)) == string(jsondoc.Text(right))
	default:
		return l == r && l != '{' && l != '['
	}
}

// compare orders two numbers, or two strings as Java does.
func compare(left, right jsontext.Value) (order int, ok bool) {
	units := func(text jsontext.Value) []uint16 { return utf16.Encode([]rune(string(jsondoc.Text(text)))) }
	switch kind := left.Kind(); {
	case kind == '0' && right.Kind() == kind:
		return compareNumbers(left, right)
	case kind == '"' && right.Kind() == kind:
		return slices.Compare(units(left), units(right)), true
	}
	return 0, false
}

func compareNumbers(left, right jsontext.Value) (order int, ok bool) {
	const mostDigits, precisionBits = 4096, 512
	parse := func(value jsontext.Value) *big.Float {
		if len(value) > mostDigits {
			return nil
		}
		n, _, _ := big.ParseFloat(string(jsondoc.Text(value)), 10, precisionBits, big.ToNearestEven) // nil if it fails
		return n
	}
	l, r := parse(left), parse(right)
	if l == nil || r == nil {
		return 0, false
	}
	return l.Cmp(r), true
}
