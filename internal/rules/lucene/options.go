package lucene

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/rules/lucene/analysis"
)

// Options say how queries are read. The zero value is what kafka-transform documents.
type Options struct {
	// FieldSeparator joins nested keys into a field name. It defaults to ".".
	FieldSeparator string
	// DefaultFields are searched by terms that name no field.
	DefaultFields []string
	// FieldGroups are names that stand for several fields, any of which may match.
	FieldGroups map[string][]string
	// FieldTypes replace inference for some fields.
	FieldTypes map[string]Type
	// Analyzers replace the standard analyzer for some fields.
	Analyzers map[string]analysis.Analyzer

	// MixedNumbers lets integers and floats match each other.
	MixedNumbers bool
	// Compat lets a range match the numbers of the other type that kafka-transform found
	// in it, if they do lie in it.
	Compat bool
	// NumbersExist lets f:* and f:[* TO *] match numbers.
	NumbersExist bool
	// QuotedRangesAsText makes a range with a quoted end a text range.
	QuotedRangesAsText bool
	// PureNegation lets a group of only prohibited clauses match when none of them does.
	PureNegation bool

	// Interrupt, if set, is asked again and again while queries compile and run. Once it
	// returns an error it must go on doing so, and the work ends with that error.
	Interrupt func() error
}

func (o *Options) interruption() error {
	if o.Interrupt == nil {
		return nil
	}
	return o.Interrupt()
}

// Type is what a field is declared to hold.
type Type string

// The types. Without one, the way a value is written decides, in query and document alike.
const (
	inferred Type = ""
	Keyword  Type = "keyword"
	Text     Type = "text"
	Integer  Type = "integer"
	Float    Type = "float"
	Date     Type = "date"
)

// ParseType returns the type with the given name, in any letter case.
func ParseType(name string) (Type, error) {
	t := Type(strings.ToLower(name))
	if !slices.Contains([]Type{Keyword, Text, Integer, Float, Date}, t) {
		return "", fmt.Errorf("unknown type %q; use keyword, text, integer, float or date", name)
	}
	return t, nil
}

func (t Type) numeric() bool { return t == Integer || t == Float || t == Date }

// Validate reports options that contradict each other.
func (o Options) Validate() error {
	var problems []error
	for name := range o.Analyzers {
		if t := o.FieldTypes[name]; t != inferred && t != Text {
			problems = append(problems, fmt.Errorf("field %q has type %s, which takes no analyzer", name, t))
		}
	}
	for name, fields := range o.FieldGroups {
		if len(fields) == 0 {
			problems = append(problems, fmt.Errorf("field group %q is empty", name))
		}
	}
	return errors.Join(problems...)
}

// expand returns the fields that a name in a query stands for.
func (o Options) expand(name string) []string {
	if name == "" && len(o.DefaultFields) > 0 {
		var fields []string
		for _, field := range o.DefaultFields {
			fields = append(fields, o.group(field)...)
		}
		return fields
	}
	return o.group(name)
}

func (o Options) group(name string) []string {
	if fields, ok := o.FieldGroups[name]; ok {
		return fields
	}
	return []string{name}
}
