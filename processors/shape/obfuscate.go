package shape

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record/schema"
)

func init() {
	plugin.RegisterProcessor("obfuscate", obfuscateSpec(), plugin.LintWith(readObfuscator), startObfuscator)
}

// matchPatience is how long after the first record a path may match nothing
// before it is reported as a likely mistake.
const matchPatience = 10 * time.Second

func obfuscateSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Mapping").
		Summary("Masks or hashes strings in the record's value.").
		Description("Put it before `explode`, `flatten` and `json_chunks`, so that paths describe the record as it arrives. Absent fields and nulls stay as they are. "+
			"The counter `nekton_obfuscated_values` counts each path's masked values, and a path that has matched nothing ten seconds after the first record, or at shutdown, is logged once. So is a field that is an array where its paths expect a single value, or the reverse: it is not masked.\n\n"+
			"The Kafka key and headers are not masked, and **a dead letter holds the original record**.\n\n"+
			"Tombstones pass. A message fails if it is not a JSON object or array, or if a path leads to anything but text or null. nekton's outputs never write a failed message.").
		Fields(
			service.NewStringListField("fields").
				Description("Dotted, case-sensitive paths. The segment `value` stands for every element of an array. No path may lie inside another.").
				Example([]string{"email", "payer.iban", "contacts.value.phone"}),
			service.NewStringAnnotatedEnumField("method", map[string]string{
				string(methodFix):    "Five asterisks.",
				string(methodSHA1):   "The SHA-1 of the text, in hex. With no salt, it does not hide a value that can be guessed.",
				string(methodSHA512): "The SHA-512 of the salt followed by the text, in hex.",
			}).Description("What replaces each string.").Default(string(methodFix)),
			service.NewStringField("salt").
				Description("The salt for `sha512`.").Secret().Default(""),
			service.NewBoolField("random_salt").
				Description("For `sha512` without `salt`: salt each value afresh, so that equal values get different digests.").Default(false).Advanced(),
			service.NewBoolField("compat").
				Description("Match the digests that the Celonis connector has already written: it hashes twice, and leaves `salt` out.").Default(false).Advanced(),
		).
		Example("Salted digests", "Equal addresses stay equal, so the column can still be joined.", `
pipeline:
  processors:
    - obfuscate:
        fields: [email, contacts.value.email]
        method: sha512
        salt: |-
          ${OBFUSCATION_SALT}
`)
}

type obfuscator struct {
	plugin.InPlace
	root    *pathNode
	targets []*target
	mask    masker
	plans   *schema.Cache[maskPlan]

	log      *service.Logger
	started  sync.Once
	reminder *time.Timer
}

func readObfuscator(c plugin.Config) *obfuscator {
	o := &obfuscator{mask: readMasker(c)}
	o.root, o.targets = readPaths(c)
	return o
}

func startObfuscator(c plugin.Config, res *service.Resources) (plugin.Processor, error) {
	o := readObfuscator(c)
	o.InPlace, o.plans, o.log = rewriter(o.obfuscate), schema.NewCache(o.plan), res.Logger()
	counter := res.Metrics().NewCounter("nekton_obfuscated_values", "field")
	for _, t := range o.targets {
		t.masked = counter
		counter.Incr(0, t.path)
	}
	return o, nil
}

func (o *obfuscator) obfuscate(payload []byte, declared *schema.Schema) ([]byte, *schema.Schema, error) {
	o.started.Do(func() { o.reminder = time.AfterFunc(matchPatience, o.reportUnmatched) })
	m := masking{mask: o.mask, log: o.log, source: jsondoc.TrimBOM(payload)}
	if declared != nil {
		m.maskPlan = o.plans.Get(declared)
	}
	err := jsondoc.Read(payload, func(r *jsondoc.Reader) error {
		// A string may hold a whole record, which no path could reach.
		if kind := r.PeekKind(); kind != '{' && kind != '[' {
			return cmp.Or(r.SkipValue(), fmt.Errorf("expected an object or an array, found %s", jsondoc.Describe(kind)))
		}
		return m.value(r, o.root)
	})
	if err != nil || m.out == nil {
		return payload, m.schema, err
	}
	return append(m.out, m.source[m.copied:]...), m.schema, nil
}

func (o *obfuscator) reportUnmatched() {
	for _, t := range o.targets {
		if !t.matched.Load() {
			o.log.Warnf("The obfuscation path %q has matched nothing so far. If the field exists under another name, it is not being masked: paths are case-sensitive, and an array's elements need the segment \"value\".", t.path)
		}
	}
}

func (o *obfuscator) Close(context.Context) error {
	o.started.Do(func() {})
	if o.reminder != nil && o.reminder.Stop() {
		o.reportUnmatched()
	}
	return nil
}

// masking copies one document, replacing the targeted strings.
type masking struct {
	maskPlan
	mask   masker
	log    *service.Logger
	source []byte
	out    []byte
	copied int // how much of source is in out
}

func (m *masking) value(r *jsondoc.Reader, node *pathNode) error {
	switch {
	case node == nil:
		return r.SkipValue()
	case node.target != nil:
		return m.replace(r, node.target)
	}
	elements := node.children[elementSegment]
	switch kind := r.PeekKind(); {
	case kind == '{':
		return r.Object(func(quoted jsontext.Value) error {
			name := jsondoc.Text(quoted)
			next := node.follow(name)
			if next == nil && elements.follow(name) != nil {
				m.warnOfShape(node, kind)
			}
			return m.value(r, next)
		})
	case kind == '[' && elements != nil:
		return r.Array(func() error { return m.value(r, elements) })
	case kind == '[', kind == '"' && elements != nil && elements.target != nil:
		m.warnOfShape(node, kind)
	}
	return r.SkipValue()
}

// warnOfShape reports, once, an array where the paths expect a single value or
// the reverse. XML gives both for one field, so a path that matches other
// records can still miss.
func (m *masking) warnOfShape(node *pathNode, found jsontext.Kind) {
	if !node.warned.Load() && !node.warned.Swap(true) {
		m.log.Warnf("%s is %s in some records, where the obfuscation paths through it do not fit, so it is not being masked there. An array's elements need the segment \"value\", and a single value must not have it.",
			node.describe(), jsondoc.Describe(found))
	}
}

func (m *masking) replace(r *jsondoc.Reader, t *target) error {
	value, err := r.Raw()
	if err != nil {
		return err
	}
	if !t.matched.Load() {
		t.matched.Store(true)
	}
	switch kind := value.Kind(); {
	case kind == 'n':
		return nil
	case kind == '[':
		return fmt.Errorf("%q is an array, and only text can be obfuscated; its elements are %q", t.path, t.path+"."+elementSegment)
	case kind != '"':
		return fmt.Errorf("%q is %s, and only text can be obfuscated", t.path, jsondoc.Describe(kind))
	case m.notText[t] != "":
		return fmt.Errorf("%q has the type %s, and only text can be obfuscated", t.path, m.notText[t])
	}
	if m.out == nil {
		m.out = make([]byte, 0, len(m.source)+longestMask)
	}
	end := int(r.InputOffset())
	m.out = m.mask.appendQuoted(append(m.out, m.source[m.copied:end-len(value)]...), value)
	m.copied = end
	t.masked.Incr(1, t.path)
	return nil
}
