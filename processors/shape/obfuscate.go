package shape

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/hotcache"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/internal/schema"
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
		Description("Put it before `explode`, `flatten` and `json_chunks`, so that paths describe the record as it arrives. Absent fields and nulls stay as they are. A value that several paths reach is masked once.\n\n"+
			"A path fits a field that is an array in some records and a single value in others, as in XML: it goes through an array that it does not name, and `value` also stands for a single value in an array's place, unless the path goes on through a field that is named `value`. A path to an XML element with attributes masks its `#text`.\n\n"+
			"The counter `nekton_obfuscated_values` counts each path's masked values, and a path that has matched nothing ten seconds after the first record, or at shutdown, is logged once.\n\n"+
			"The Kafka key and headers are not masked, and **a dead letter holds the original record**.\n\n"+
			"Tombstones pass, with their `nekton_deleted_key` masked as a row is. A message fails if it is not a JSON object or array, or if a path leads to anything but text or null. nekton's outputs never write a failed message.").
		Fields(
			service.NewStringListField("fields").
				Description("Dotted, case-sensitive paths. The segment `value` stands for every element of an array. No path may lie inside another. JSONPath's `$.a`, `a[*].b` and `a['b']` work too; an index, a filter or a wildcard is refused.").
				Example([]string{"email", "payer.iban", "contacts.value.phone"}),
			service.NewStringAnnotatedEnumField("method", map[string]string{
				string(methodFix):    "Five asterisks.",
				string(methodSHA1):   "The SHA-1 of the text, in hex. With no salt, it does not hide a value that can be guessed.",
				string(methodSHA512): "The SHA-512 of the salt followed by the text, in hex.",
			}).Description("What replaces each string.").Default(string(methodFix)),
			service.NewStringAnnotatedEnumField("on_missing", map[string]string{
				string(missingWarn): "If a schema shows that a path matches nothing, log the path and the nearest field before the schema's first record goes on.",
				string(missingFail): "Fail each record of such a schema. Also fail a record that lacks a path, unless its schema declares both that path and every field that the record has. So without a schema every record, and every element of an array on the way, must have each path, or a null or an empty collection in its place.",
			}).Description("What to do about a path that may have missed its field.").Default(string(missingWarn)),
			service.NewStringField("salt").
				Description("The salt for `sha512`.").Secret().Default(""),
			service.NewBoolField("random_salt").
				Description("For `sha512` without `salt`: salt each value afresh, so that equal values get different digests.").Default(false).Advanced(),
			service.NewBoolField("match_columns").
				Description("For a pipeline with `flatten`: a path may also name a field by the column that it will become, as `a_b` for `a.b`. An array or a map that a path ends at is then masked whole, as its JSON text, so that `discard_collections` no longer drops it. If `a` is an array, `a_b` masks each `b` in it that is text.").Default(false).Advanced(),
			service.NewBoolField("in_rows").
				Description("For a pipeline with `explode`: a path may also start at an element of the list, whatever wraps it.").Default(false).Advanced(),
			service.NewBoolField("ignore_case").
				Description("Match names in any letter case.").Default(false).Advanced(),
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
	rows plugin.InPlace
	paths
	mask   masker
	strict bool // on_missing is fail
	plans  *schema.Cache[maskPlan]

	warnings *hotcache.Cache[string, *sync.Once]
	masked   *service.MetricCounter
	log      *service.Logger
	started  sync.Once
	reminder *time.Timer
}

func readObfuscator(c plugin.Config) *obfuscator {
	return &obfuscator{mask: readMasker(c), paths: readPaths(c), strict: plugin.Enum(c, "on_missing", missingWarn, missingFail) == missingFail}
}

func startObfuscator(c plugin.Config, res *service.Resources) (plugin.Processor, error) {
	o := readObfuscator(c)
	o.rows, o.plans, o.log = rewriter(o.obfuscate), schema.NewCache(o.plan), res.Logger()
	o.warnings = hotcache.New[string, *sync.Once](rememberedWarnings)
	o.masked = res.Metrics().NewCounter("nekton_obfuscated_values", "field")
	for _, t := range o.targets {
		o.masked.Incr(0, t.path)
	}
	return o, nil
}

// Process also masks the key that a delete carries, which must find the masked row.
func (o *obfuscator) Process(ctx context.Context, rec *record.Record, out []*record.Record) ([]*record.Record, error) {
	key := rec.MetaText(record.MetaDeletedKey)
	if key == "" || !rec.IsTombstone() {
		return o.rows.Process(ctx, rec, out)
	}
	m := masking{obfuscator: o, source: []byte(key)}
	if err := jsondoc.Read(m.source, func(r *jsondoc.Reader) error { return m.value(r, o.start) }); err != nil {
		return nil, fmt.Errorf("%s: %w", record.MetaDeletedKey, err)
	}
	rec.SetMeta(record.Meta{Name: record.MetaDeletedKey, Value: string(m.out) + key[m.copied:]})
	return append(out, rec), nil
}

func (o *obfuscator) obfuscate(payload []byte, declared *schema.Schema) ([]byte, *schema.Schema, error) {
	o.started.Do(func() { o.reminder = time.AfterFunc(matchPatience, o.reportUnmatched) })
	m := masking{obfuscator: o, source: payload}
	if declared != nil {
		m.maskPlan = o.plans.Get(declared)
	}
	if o.strict || m.expected != nil {
		m.seen = newSightings(len(o.targets))
	}
	err := jsondoc.Read(payload, func(r *jsondoc.Reader) error {
		// A string may hold a whole record, which no path could reach.
		if kind := r.PeekKind(); kind != '{' && kind != '[' {
			return cmp.Or(r.SkipValue(), fmt.Errorf("expected an object or an array, found %s", jsondoc.Describe(kind)))
		}
		return m.value(r, o.start)
	})
	if err == nil && m.seen != nil {
		err = m.checkMisses(declared)
	}
	if err != nil || m.out == nil {
		return payload, m.schema, err
	}
	return append(m.out, m.source[m.copied:]...), m.schema, nil
}

// Masks implements plugin.Masker.
func (*obfuscator) Masks() bool { return true }

func (o *obfuscator) reportUnmatched() {
	for _, t := range o.targets {
		if !t.matched.Load() && !t.reported.Load() {
			o.log.Warnf("The obfuscation path %q has matched nothing so far. If the field exists under another name, it is not being masked: check its spelling and letter case.", t.path)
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
