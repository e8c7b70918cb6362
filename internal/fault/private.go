package fault

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Private is text from a payload, with what to print in its place. A member's name is
// such text, since it can be data, unless the config or a schema has it too.
type Private struct{ Text, Instead string }

func (p Private) String() string { return p.Instead }

// Name is a member's name. Unless it is known from the config or a schema, it prints as
// its place among its siblings, counted from 1: #3. A place of 0 prints as "?".
func Name[Text ~string | ~[]byte](name Text, place int, known bool) Private {
	const longest = 200
	p := Private{Text: strconv.Quote(string(name[:min(len(name), longest)])), Instead: "?"}
	switch {
	case known:
		p.Instead = p.Text
	case place > 0:
		p.Instead = "#" + strconv.Itoa(place)
	}
	return p
}

// Path joins names with dots. Neighbours share their quotes: "order.lines".#3
func Path(names ...Private) Private {
	path := join(names, ".")
	return Private{strings.ReplaceAll(path.Text, `"."`, "."), strings.ReplaceAll(path.Instead, `"."`, ".")}
}

// List lists names, and only counts those that are not known.
func List(names []Private) Private {
	const most = 30
	listed := func(names []Private, total int) string {
		text := strings.ReplaceAll(join(names[:min(len(names), most)], ", ").Text, `"`, "")
		switch rest := total - min(len(names), most); {
		case rest == 0:
			return text
		case text == "":
			return fmt.Sprintf("%d that no schema names", rest)
		default:
			return fmt.Sprintf("%s and %d more", text, rest)
		}
	}
	known := slices.DeleteFunc(slices.Clone(names), Private.isHidden)
	return Private{listed(names, len(names)), listed(known, len(names))}
}

// Words returns the text of an error that Errorf made, to go into another message.
func Words(err error) Private {
	if hidden, ok := errors.AsType[*hiddenError](err); ok {
		return Private{hidden.text, hidden.what}
	}
	return Private{err.Error(), err.Error()}
}

func (p Private) isHidden() bool { return p.Text != p.Instead }

func join(names []Private, separator string) Private {
	texts, insteads := make([]string, len(names)), make([]string, len(names))
	for i, name := range names {
		texts[i], insteads[i] = name.Text, name.Instead
	}
	return Private{strings.Join(texts, separator), strings.Join(insteads, separator)}
}

// Errorf is fmt.Errorf that holds back the text of each Private, as Hide does.
func Errorf(format string, args ...any) error {
	public, hides := fmt.Errorf(format, args...), false
	revealed := slices.Clone(args)
	for i, arg := range args {
		if p, ok := arg.(Private); ok && p.isHidden() {
			revealed[i], hides = p.Text, true
		}
	}
	if !hides {
		return public
	}
	return &privateError{Hide(public.Error(), fmt.Errorf(format, revealed...)), public}
}

// privateError is a hidden error that still leads to its cause.
type privateError struct {
	error
	public error
}

func (e *privateError) Unwrap() []error { return []error{e.error, e.public} }
