package schemaregistry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
)

// registered is a registry's answer. The library's own type lacks the encoding rules.
type registered struct {
	Subject    string               `json:"subject"`
	Text       string               `json:"schema"`
	Type       sr.SchemaType        `json:"schemaType"`
	References []sr.SchemaReference `json:"references"`
	RuleSet    struct {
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
			return fmt.Errorf("the schema's rule %q (%s) encrypts %s, and nekton cannot decrypt; read a topic that holds them decrypted", r.Name, r.Type, what)
		case r.Kind == "CONDITION":
		case how.Model.Connect && (r.Mode == "READ" || r.Mode == "WRITEREAD"), how.Latest && (r.Mode == "UPGRADE" || r.Mode == "UPDOWN"):
			return fmt.Errorf("the schema's rule %q (%s) changes records as they are read, and nekton runs no rules", r.Name, r.Type)
		}
	}
	return nil
}
