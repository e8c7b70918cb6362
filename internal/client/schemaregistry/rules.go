package schemaregistry

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/nekton/nekton/internal/jsondoc"
)

// registered is a registry's answer. The library's own type lacks the encoding rules.
type registered struct {
	Subject    string               `json:"subject"`
	Text       string               `json:"schema"`
	Type       sr.SchemaType        `json:"schemaType"`
	References []sr.SchemaReference `json:"references"`
	Metadata   struct {
		Tags map[string][]string `json:"tags"` // by a field's path
	} `json:"metadata"`
	RuleSet struct {
		Migration []rule `json:"migrationRules"`
		Domain    []rule `json:"domainRules"`
		Encoding  []rule `json:"encodingRules"`
	} `json:"ruleSet"`
}

type rule struct {
	Name     string   `json:"name"`
	Kind     string   `json:"kind"`
	Mode     string   `json:"mode"`
	Type     string   `json:"type"`
	Tags     []string `json:"tags"`
	Disabled bool     `json:"disabled"`
}

// checkRules refuses a schema whose records cannot be read right without running a rule.
func (s *registered) checkRules(how Reading) error {
	for _, r := range slices.Concat(s.RuleSet.Domain, s.RuleSet.Encoding, s.RuleSet.Migration) {
		switch {
		case r.Disabled:
		case strings.HasPrefix(r.Type, "ENCRYPT"):
			what := "the records"
			if len(r.Tags) > 0 {
				what = "the fields tagged " + strings.Join(r.Tags, ", ")
			}
			if fields := s.fieldsTagged(r.Tags); len(fields) > 0 {
				what += " (" + strings.Join(fields, ", ") + ")"
			}
			return fmt.Errorf("the schema's rule %q (%s) encrypts %s, and nekton cannot decrypt; read a topic that holds them decrypted", r.Name, r.Type, what)
		case r.Kind == "CONDITION":
		case how.Model.Connect && (r.Mode == "READ" || r.Mode == "WRITEREAD"), how.Latest && (r.Mode == "UPGRADE" || r.Mode == "UPDOWN"):
			return fmt.Errorf("the schema's rule %q (%s) changes records as they are read, and nekton runs no rules", r.Name, r.Type)
		}
	}
	return nil
}

var protobufOptions = regexp.MustCompile(`(\w+)\s*=\s*\d+\s*(\[[^;]*)`)

// fieldsTagged returns the names of the fields that have one of the tags, for an error.
func (s *registered) fieldsTagged(tags []string) (names []string) {
	note := func(name, found string) {
		if slices.ContainsFunc(tags, func(tag string) bool { return strings.Contains(found, `"`+tag+`"`) }) {
			names = append(names, name)
		}
	}
	for path, found := range s.Metadata.Tags {
		note(path, fmt.Sprintf("%q", found))
	}
	if s.Type == sr.TypeProtobuf {
		for _, field := range protobufOptions.FindAllStringSubmatch(s.Text, -1) {
			note(field[1], field[2])
		}
	} else { // a schema that is not JSON names no fields
		_ = jsondoc.Read([]byte(s.Text), func(r *jsondoc.Reader) error { return visitTags(r, "", note) })
	}
	slices.Sort(names)
	return names
}

// visitTags finds tags in Avro, where a field has a name, and in JSON Schema, where it is a member.
func visitTags(r *jsondoc.Reader, name string, visit func(name, tags string)) error {
	switch r.PeekKind() {
	case '[':
		return r.Array(func() error { return visitTags(r, name, visit) })
	case '{':
		var tags jsontext.Value
		err := r.Fields(func(member []byte) (err error) {
			switch {
			case string(member) == "confluent:tags":
				tags, err = r.Raw()
			case string(member) == "name" && r.PeekKind() == '"':
				member, err = r.Raw()
				name = string(jsondoc.Text(member))
			default:
				err = visitTags(r, string(member), visit)
			}
			return err
		})
		visit(name, string(tags))
		return err
	}
	return r.SkipValue()
}
