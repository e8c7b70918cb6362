package convert

import "testing"

func TestMaskingSurvives(t *testing.T) {
	checkAll(t, map[string]example{
		"--transforms-only": {
			config: emsWith("obfuscation.fields=a.b"), flags: request{transformsOnly: true},
			want: map[string]string{"pipeline.processors.0.obfuscate.fields": "[a.b]", "output": "~"},
		},
		"a row's own field named value": {
			config: emsWith("explode.mode=LIST\nobfuscation.fields=value.email"),
			want:   map[string]string{"pipeline.processors.0.obfuscate.fields": "[value.email]", "pipeline.processors.2.obfuscate.fields": "[value.email]"},
		},
		"lower-casing above a map": {
			config: emsWith("convert.lowercase.fields=true\nobfuscation.fields=A.B.C") + "value.converter.schemas.enable=true",
			want:   map[string]string{"pipeline.processors.2.obfuscate.fields": "[a.b.c, a.B.C, a.b.C]"},
		},
		"a metadata column's capital": {
			config: emsWith("convert.lowercase.fields=true\nobfuscation.fields=email\ndata.primary.key=id\norder.field.name=kafkaOffset"),
			want:   map[string]string{"pipeline.processors.0": "lowercase_keys: {}"},
		},
		"a key's capital, with a warning": {
			config: emsWith("convert.lowercase.fields=true\nobfuscation.fields=email\ndata.primary.key=ID"),
			report: []string{"Obfuscation paths are case-sensitive"},
		},
	})
}

func TestHarmlessOdditiesConvert(t *testing.T) {
	checkAll(t, map[string]example{
		"a comment as a key":      {config: ably + "_comment=for the shop"},
		"other variables":         {config: streams + "K8S_NAMESPACE=prod\nHTTP_PROXY="},
		"the producer's brokers":  {config: ably + "producer.override.bootstrap.servers=k:9092", flags: request{brokers: "k:9092"}},
		"a secret as the default": {config: ably + "client.key=${ABLY_SECRET:app.id:" + secret + "}", report: []string{"${ABLY_SECRET:…}"}},
	})
}
