package convert

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	registryKeys = "value.converter=io.confluent.connect.avro.AvroConverter\nvalue.converter.schema.registry.url=https://r.invalid\n"
	apicurio     = "value.converter=io.apicurio.registry.utils.converter.AvroConverter\nvalue.converter.apicurio.registry.url=https://r.invalid/apis/registry/v2\n" +
		"value.converter.apicurio.registry.as-confluent=true\nvalue.converter.apicurio.registry.headers.enabled=false\n"
	managed = "name=n\ntopics=t\nconnector.class=PostgresSink\ninput.key.format=STRING\n"
	decoder = "pipeline.processors.0.schema_decode"
)

func TestConverterKeysThatChangeData(t *testing.T) {
	options := func(lines string) string { return ably + registryKeys + prefixed("value.converter.", lines) }
	only := Request{TransformsOnly: true}
	checkAll(t, map[string]example{
		"plain JSON": {config: ably, plainDecoders: true, want: map[string]string{decoder: "{format: json, compat: true}"}},
		"names and versions": {
			config: options("use.latest.version=true\nenhanced.avro.schema.support=true\ngenerate.index.for.unions=false"),
			want: map[string]string{decoder: `{format: registry, registry: {url: 'https://r.invalid'}, replace_null_with_default: true, compat: true,
use_latest_version: true, full_branch_names: true, numbered_oneofs: false}`},
		},
		"OAuth": {
			config: options(prefixed("bearer.auth.", "credentials.source=OAUTHBEARER\nissuer.endpoint.url=https://i.invalid/token\nclient.id=me\nclient.secret=hunter2\nscope=a,b\nlogical.cluster=lsrc-1\nidentity.pool.id=pool-1")),
			want: map[string]string{decoder + ".registry": `{url: 'https://r.invalid', logical_cluster: lsrc-1, identity_pool_id: pool-1,
oauth: {token_url: 'https://i.invalid/token', client_id: me, client_secret: '${REGISTRY_CLIENT_SECRET}', scopes: [a, b]}}`},
		},
		"Apicurio": {config: ably + apicurio, report: []string{"use-id is absent"}, want: map[string]string{decoder + ".registry.url": "https://r.invalid/apis/ccompat/v7"}},
		"managed Avro": {
			config: managed + "input.data.format=AVRO\nschema.context.name=eu\nvalue.converter.schema.registry.url=https://r.invalid", flags: only,
			want: map[string]string{decoder + ".format": "registry", decoder + ".registry.url": "https://r.invalid/contexts/.eu"},
		},
		"managed JSON": {config: managed + "input.data.format=json", flags: only, plainDecoders: true, want: map[string]string{decoder + ".format": "json"}},
		"XML":          {config: ems + "value.converter=XmlConverter", want: map[string]string{"pipeline.processors.1.flatten": "{compat: true, unnamed_xml_text: true}"}},
	})

	for key, config := range map[string]string{
		"input.data.format":              managed + "input.data.format=PROTOBUF",
		"use-id":                         ably + apicurio + "value.converter.apicurio.registry.use-id=globalId",
		"headers.enabled":                ably + apicurio + "value.converter.apicurio.registry.headers.enabled=true",
		"value.subject.name.strategy":    options("use.latest.version=true\nvalue.subject.name.strategy=RecordNameStrategy"),
		"optional.for.proto2":            options("optional.for.proto2=false"),
		"flatten.singleton.unions":       options("flatten.singleton.unions=false"),
		"preserve.additional.properties": options("preserve.additional.properties=true"),
		"specific.avro.reader":           options("specific.avro.reader=true"),
	} {
		_, findings := example{config: config, flags: only}.convert(t)
		assert.True(t, findings.Refused(), key)
		assert.Contains(t, findings.String(), key)
	}
}
