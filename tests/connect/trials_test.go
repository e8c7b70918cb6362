//go:build integration

package connect

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// trial is one configured transform and the records to put through it.
type trial struct {
	Transform configuredClass  `json:"transform"`
	Predicate *configuredClass `json:"predicate,omitempty"`
	Negate    bool             `json:"negate"`
	Records   []sample         `json:"records"`
}

// configuredClass is a Java class with its properties.
type configuredClass struct {
	Class  string            `json:"class"`
	Config map[string]string `json:"config"`
}

const (
	stockPackage = "org.apache.kafka.connect.transforms."
	routerClass  = "io.debezium.transforms.ByLogicalTableRouter"
	unwrapClass  = "io.debezium.transforms.ExtractNewRecordState"
)

// configure takes properties as "a=1; b=2".
func configure(class, properties string) configuredClass {
	p := configuredClass{class, map[string]string{}}
	for property := range strings.SplitSeq(properties, "; ") {
		if name, value, ok := strings.Cut(property, "="); ok {
			p.Config[name] = value
		}
	}
	return p
}

func transformTrials() (trials []trial) {
	try := func(class string, records []sample, configs ...string) {
		for _, properties := range configs {
			trials = append(trials, trial{Transform: configure(class, properties), Records: records})
		}
	}
	tryParts := func(name string, records []sample, configs ...string) {
		try(stockPackage+name+"$Value", records, configs...)
		try(stockPackage+name+"$Key", records, configs...)
	}
	const keepNulls = "; replace.null.with.default=false"
	rows, columns, wholes := rows(), columns(), wholes()

	tryParts("InsertField", rows, "topic.field=t!; partition.field=p?; offset.field=o; timestamp.field=ts; static.field=s; static.value=a \"b\"",
		"timestamp.field=ts!", "static.field=name; static.value=x", "static.field=s!; static.value="+keepNulls)
	tryParts("ReplaceField", rows, "exclude=name,payer", "include=id, status,absent", "include=id,name; exclude=name", "renames=id:key,name:who",
		"renames=id:name,name:id", "renames=id:name", "exclude=name; renames=id:name"+keepNulls, "")
	tryParts("MaskField", rows, "fields=id,name,status,tags", "fields=name,status; replacement=***", "fields=status"+keepNulls, "fields=payer")
	tryParts("MaskField", columns, "fields=v", "fields=v; replacement=12", "fields=v; replacement=-1.50", "fields=v; replacement=300", "fields=v; replacement=x")
	tryParts("Cast", rows, "spec=id:string,status:boolean", "spec=id:INT8, name:string"+keepNulls, "spec=payer:string")
	for _, target := range strings.Fields("int8 int16 int32 int64 float32 float64 boolean string") {
		// Before version 19, Java prints a large float with more digits than it has.
		isLargeFloat := func(s sample) bool { return target == "float32" && tenDigits.MatchString(s.name) }
		try(stockPackage+"Cast$Value", slices.DeleteFunc(slices.Clone(columns), isLargeFloat), "spec=v:"+target)
		tryParts("Cast", slices.DeleteFunc(slices.Clone(wholes), isLargeFloat), "spec="+target)
	}
	tryParts("Flatten", rows, "", "delimiter=_")
	try(stockPackage+"Flatten$Value", columns, "")
	tryParts("ExtractField", rows, "field=id", "field=status", "field=status"+keepNulls, "field=payer", "field=payer.iban",
		"field=payer.tier; field.syntax.version=V2", "field=payer.geo.lat; field.syntax.version=v2", "field=`payer.iban`; field.syntax.version=V2",
		"field=payer.tier; field.syntax.version=V2"+keepNulls, "field=id.x; field.syntax.version=V2")
	try(stockPackage+"ExtractField$Value", columns, "field=v")
	tryParts("HoistField", slices.Concat(rows, wholes), "field=line")
	try(stockPackage+"ValueToKey", rows, "fields=status,id", "fields=status"+keepNulls, "fields=payer")
	for _, target := range []string{"string; format=yyyy-MM-dd HH:mm:ss.SSS", "unix; format=yyyy-MM-dd", "Date; format=yyyy-MM-dd",
		"Time; format=yyyy-MM-dd HH:mm:ss.SSS", "Timestamp; format=yyyy-MM-dd HH:mm:ss.SSS", "Timestamp", "Timestamp; unix.precision=microseconds",
		"Timestamp; unix.precision=nanoseconds", "unix; unix.precision=seconds", "unix; unix.precision=microseconds", "unix" + keepNulls} {
		try(stockPackage+"TimestampConverter$Value", columns, "field=v; target.type="+target)
		tryParts("TimestampConverter", wholes, "target.type="+target)
	}
	tryParts("TimestampConverter", rows, "field=id; target.type=Timestamp", "field=id; target.type=string; format=EEE, d MMM yy"+keepNulls)
	try(stockPackage+"RegexRouter", rows, `regex=prod\.(.*); replacement=$1`, `regex=shop; replacement=x`, `regex=(.*?); replacement=x$1`,
		`regex=(?<env>\w+)\..*; replacement=${env}`)
	try(stockPackage+"TimestampRouter", rows, "", "topic.format=${timestamp}.${topic}.${topic}; timestamp.format=YYYY-'w'ww-HH")
	for _, literal := range []string{"billing", "42", "007", "1.50", "true", "null", `"quoted"`, "a b", `[1, 2]`, `{"a": 1}`, "2020-01-31"} {
		try(stockPackage+"InsertHeader", rows[len(rows)-3:], "header=trace; value.literal="+literal)
	}
	try(stockPackage+"DropHeaders", rows, "headers=trace", "headers=empty,APP,absent")
	tryParts("HeaderFrom", rows, "fields=id,status; headers=trace,s; operation=copy", "fields=name,id,id; headers=n,a,b; operation=move",
		"fields=status; headers=s; operation=move"+keepNulls)
	try(stockPackage+"HeaderFrom$Value", columns, "fields=v; headers=v; operation=copy")
	tryParts("SetSchemaMetadata", rows, "schema.name=a.B; schema.version=7", "schema.version=1"+keepNulls, "schema.name=B")

	for _, predicate := range []configuredClass{
		configure("RecordIsTombstone", ""), configure("HasHeaderKey", "name=empty"), configure("HasHeaderKey", "name=Trace"),
		configure("TopicNameMatches", `pattern=prod\..*`), configure("TopicNameMatches", "pattern=shop"),
	} {
		predicate.Class = stockPackage + "predicates." + predicate.Class
		for _, negate := range []bool{false, true} {
			trials = append(trials, trial{configure(stockPackage+"Filter", ""), &predicate, negate, rows},
				trial{configure(stockPackage+"HoistField$Value", "field=row"), &predicate, negate, rows})
		}
	}
	try(stockPackage+"Filter", rows, "")

	events := changeEvents()
	for _, properties := range []string{
		"", "; key.enforce.uniqueness=false; schema.name.adjustment.mode=avro", "; topic.regex=(prod)",
		`; key.field.name=shard; key.field.regex=(\w+)\..*; key.field.replacement=$1`, "; key.field.regex=x; key.field.replacement=y", "; key.field.name=sku",
	} {
		try(routerClass, events, `topic.regex=prod\.(.*); topic.replacement=all-$1`+properties)
	}
	try(unwrapClass, events, "")
	for _, mode := range strings.Fields("drop tombstone delete-to-tombstone rewrite rewrite-with-tombstone") {
		for _, properties := range []string{
			"", keepNulls, "; add.fields=op,table,source.ts_ms:at,ts_ms,snapshot", "; add.fields=op,snapshot" + keepNulls,
			"; add.fields=id,transaction.total_order; add.fields.prefix=", "; add.fields=absent", "; add.headers=absent",
			"; add.headers=op,source.db:database,ts_ms,snapshot,id; add.headers.prefix=cdc.", "; route.by.field=depot",
			"; drop.fields.header.name=unchanged", "; drop.fields.header.name=unchanged; drop.fields.from.key=true; drop.fields.keep.schema.compatible=false",
		} {
			try(unwrapClass, events, "delete.tombstone.handling.mode="+mode+properties)
		}
	}
	return trials
}

func (p configuredClass) String() string {
	text := p.Class[strings.LastIndexByte(p.Class, '.')+1:]
	for _, name := range slices.Sorted(maps.Keys(p.Config)) {
		text += " " + name + "=" + p.Config[name]
	}
	return text
}

var (
	tenDigits   = regexp.MustCompile(`\d{10}`)
	wordStart   = regexp.MustCompile(`(.)([A-Z])`)
	placeholder = regexp.MustCompile(`\$\{(\w+)\}`)
	lists       = strings.Fields("exclude include renames fields spec headers add.fields add.headers")
	unquoted    = strings.Fields("key.enforce.uniqueness replace.null.with.default schema.version drop.fields.from.key drop.fields.keep.schema.compatible")
)

// inYAML returns the class's name in snake_case, and its properties as fields.
func (p configuredClass) inYAML() (name string, fields []string) {
	name, part, _ := strings.Cut(p.Class[strings.LastIndexByte(p.Class, '.')+1:], "$")
	if part != "" {
		fields = append(fields, "part: "+strings.ToLower(part))
	}
	for property, value := range p.Config {
		if !slices.Contains(unquoted, property) {
			quoted, _ := json.Marshal(placeholder.ReplaceAllString(value, "$${{$1}}"))
			value = string(quoted)
		}
		if slices.Contains(lists, property) {
			value = "[" + value + "]"
		}
		fields = append(fields, strings.ReplaceAll(property, ".", "_")+": "+value)
	}
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")), fields
}

// processor returns the YAML that stands for the trial's transform.
func (tr trial) processor() string {
	name, fields := tr.Transform.inYAML()
	name = strings.TrimPrefix(name, "by_")
	if tr.Transform.Class == unwrapClass {
		fields = append(fields, "compat: true")
	}
	if tr.Predicate != nil {
		kind, options := tr.Predicate.inYAML()
		fields = append(fields, fmt.Sprintf("negate: %v, predicate: {type: %s, %s}", tr.Negate, kind, strings.Join(options, ", ")))
	}
	return "connect_" + name + ": {" + strings.Join(fields, ", ") + "}"
}
