package template

import (
	"errors"
	"regexp"

	"github.com/nekton/nekton/internal/record"
)

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

// CheckTopic refuses a name that Kafka would, which at the output would fail every record.
func CheckTopic(name string) error {
	if !topicName.MatchString(name) || name == "." || name == ".." {
		return errors.New("a topic name is 1 to 249 letters, digits, dots, underscores and hyphens")
	}
	return nil
}

// topic refuses text that could give no valid name whatever its placeholders hold.
func (c *compilation) topic(source string) (*text, error) {
	t := c.text(source)
	for _, p := range t.paths {
		p.wants = nameValue
	}
	if err := CheckTopic(c.placeholder.ReplaceAllString(source, "x")); err != nil {
		return nil, &Error{InTopic: true, message: err.Error()}
	}
	return t, nil
}

// RenderTopic returns the topic of Options filled from doc, or "" if there is none.
func (t *Template) RenderTopic(doc *Document, rec *record.Record) (string, error) {
	switch {
	case t.topic == nil:
		return "", nil
	case len(t.topic.paths) == 0:
		return t.options.Topic, nil
	}
	r := t.newRenderer(rec)
	if err := t.topic.render(&r, &scope{this: doc}); err != nil {
		return "", err
	}
	name := string(unwrap(r.out, 0))
	if err := CheckTopic(name); err != nil {
		return "", mismatch(t.topic.paths[0], "does not give a topic; "+err.Error())
	}
	return name, nil
}
