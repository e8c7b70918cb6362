package convert

import "testing"

func TestMaskingSurvives(t *testing.T) {
	checkAll(t, map[string]example{
		"--transforms-only": {
			config: emsWith("obfuscation.fields=a.b"), flags: Request{TransformsOnly: true},
			want: map[string]string{"pipeline.processors.0.obfuscate.fields": "[a.b]", "output": "~"},
		},
		"every spelling in one pass": {
			config: emsWith("embed.kafka.metadata=false\nexplode.mode=LIST\nconvert.lowercase.fields=true\nobfuscation.fields=A.B,a_b") + "value.converter.schemas.enable=true",
			want:   map[string]string{"pipeline.processors.2.obfuscate": "{fields: [A.B, a_b], match_columns: true, in_rows: true, ignore_case: true}"},
		},
		"a metadata column's capital": {
			config: emsWith("convert.lowercase.fields=true\nobfuscation.fields=email\ndata.primary.key=id\norder.field.name=kafkaOffset"),
			want:   map[string]string{"pipeline.processors.0": "lowercase_keys: {}"},
		},
		"a key's capital": {
			config: emsWith("convert.lowercase.fields=true\nobfuscation.fields=email\ndata.primary.key=ID"),
			want:   map[string]string{"pipeline.processors": "[obfuscate: {fields: [email], match_columns: true, ignore_case: true}, flatten: {compat: true}]"},
		},
	})
}

func TestHarmlessOdditiesConvert(t *testing.T) {
	checkAll(t, map[string]example{
		"a comment as a key":      {config: ably + "_comment=for the shop"},
		"other variables":         {config: streams + "K8S_NAMESPACE=prod\nHTTP_PROXY="},
		"the producer's brokers":  {config: ably + "producer.override.bootstrap.servers=k:9092", flags: Request{Brokers: "k:9092"}},
		"a secret as the default": {config: ably + "client.key=${ABLY_SECRET:app.id:" + secret + "}", report: []string{"${ABLY_SECRET:…}"}},
	})
}
