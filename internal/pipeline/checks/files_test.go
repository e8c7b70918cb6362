package checks

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/record"
)

func TestWhatBenthosWouldTakeForSomethingElse(t *testing.T) {
	field := func(value string) string {
		return otherIn + steps("connect_insert_field: {static_field: f, static_value: '"+value+"'}")
	}
	for text, want := range map[string]string{
		otherIn + steps(`obfuscate: {fields: ["${UNSET:-email}"]}`):              "2!shell-default",
		otherIn + steps(`obfuscate: {fields: ["${UNSET-email}"]}`):               "2!shell-default",
		otherIn + steps(`obfuscate: {fields: ["${! @field }"]}`):                 "2!not-interpolated",
		otherIn + steps("obfuscate: {fields: [a], method: sha512, salt: 12345}"): "2!unquoted-secret",
		field("${UNSET:-x}"):                  "2 shell-default",
		field("${UNSET:-1}"):                  "",
		field("${file:/run/app.conf:key}"):    "2!config-provider",
		field("${env:HOME}"):                  "2 config-provider",
		field("${FILE:out.json}"):             "",
		field("${myFiles:/run/app.conf:key}"): "2 config-provider",
		otherIn + steps(`obfuscate: {fields: [a], method: sha512, salt: "${k8s:ns/name:salt}"}`): "2!config-provider",
		otherIn + steps(`obfuscate: {fields: ["${UNSET:+email}"]}`):                              "2!shell-default",
		otherIn + steps(`obfuscate: {fields: [$FIELDS]}`):                                        "2 shell-default",
		field("${url:http://a:1}"):                                                               "",
		field("${! this.id }"):                                                                   "2 not-interpolated",
		field("!!!SECRET_SCRUBBED!!!"):                                                           "2!",
		otherIn + "# was ${file:/path:key}":                                                      "",
		otherIn + "output: {kafka: {seed_brokers: [b], topic: '${! @t }'}}":                      "",

		otherIn + steps("obfuscate: &m {fields: [a], method: sha512, salt: s}", "obfuscate: {<<: *m, fields: [b]}"):             "2!merge-key",
		otherIn + steps("obfuscate: &m {fields: [a]}", "obfuscate: {<<: *m, fields: [b]}"):                                      "",
		"output: {kafka: {seed_brokers: &b [b], topic: t}}\ninput: {kafka: {seed_brokers: *b, topics: [t], consumer_group: g}}": "2!alias",
		"input: {stdin: {}, processors: &p [" + obfuscate + "]}\noutput: {stdout: {}, processors: *p}":                          "2!alias",
		stops + "output: {type: reject_errored, plugin: {drop_on: {error: true, output: {drop: {}}}}}":                          "2 drop-on",
	} {
		assert.Equal(t, want, summary(t, text), text)
	}
}

func TestTemplatesAreCheckedAndOnlyAWholePipelineIsVouchedFor(t *testing.T) {
	dir, loader := t.TempDir(), new(pipeline.Loader)
	for name, text := range map[string]string{
		"source":  "type: input\nmapping: 'root.kafka = {\"seed_brokers\": [\"b\"], \"topics\": [\"t\"], \"consumer_group\": @label}'",
		"masked":  "type: processor\nfields: [{name: lax, type: bool, default: true}]\nmapping: 'root.processors = [{\"obfuscate\": {\"fields\": [\"a\"]}}, if this.lax { {\"catch\": []} } else { {\"noop\": {}} }]'",
		"printed": "type: output\nmapping: 'root.stdout = {}'",
		"chancy":  "type: processor\nmapping: 'root.mapping = random_int().string()'",
		"endless": "type: processor\nmapping: 'root.endless = {}'",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("name: "+name+"\n"+text), 0o600))
	}
	require.NoError(t, loader.AddTemplates([]string{dir + "/*"}))

	const source = "input: {label: g, source: {}}\n"
	whole := record.Checked{Acknowledgements: true, PartialAnswers: true}
	for _, c := range []struct {
		text, rule string
		checked    record.Checked
	}{
		{source + steps("masked: {lax: false}") + toOurs, "", whole},
		{source + "output: {reject_errored: {printed: {}}}", "", whole},
		{source + "output: {printed: {}}", "unguarded-output", whole},
		{source + steps("masked: {}") + toOurs, "catch-after-obfuscate", whole},
		{source + steps("masked: {}") + toOurs + "# nekton:allow catch-after-obfuscate", "", record.Checked{Acknowledgements: true, PartialAnswers: true, CatchAfterObfuscate: true}},
		{source + steps(when+"[masked: {lax: false}]}") + toOurs, "hidden-obfuscate", whole},
		{source + broker("fan_out_fail_fast"), "", record.Checked{Acknowledgements: true}},
		{source + steps("chancy: {}") + toOurs, "unchecked-template", record.Checked{}},
		{source + steps("endless: {}") + toOurs, "unchecked-template", record.Checked{}},
		{source + "output: {reject_errored: {dynamic: {}}}", "", record.Checked{}},
	} {
		file, err := loader.Parse(pipeline.Source{Text: c.text})
		require.NoError(t, err)
		report, rules := Run([]*pipeline.File{file}, nil, true), ""
		for _, finding := range report.Findings {
			rules += finding.Rule
		}
		assert.Equal(t, c.rule, rules, "%s%v", c.text, report.Findings)
		c.checked.DirectSteps = report.Direct[file].Steps
		assert.Equal(t, c.checked, report.Checked[file], c.text)
	}
}

func TestSecretsAreHiddenAndTheRestIsNot(t *testing.T) {
	loader := new(pipeline.Loader)
	file, err := loader.Parse(pipeline.Source{Text: `
input: {http_client: {url: "http://SEKRET@host.invalid/path", headers: {Content-Type: text/plain}, tls: {client_certs: [{key: SEKRET}]}}}
pipeline: {processors: [rules_transform: {url: "http://user:SEKRET@@host.invalid/?a=SEKRET&b=${! @b }", headers: {Authorization: SEKRET}}]}
output: {ably: {key: "app.id:SEKRET", proxy: {url: "socks5://user:SEKRET@host.invalid", password: SEKRET}}}`})
	require.NoError(t, err)
	shown, err := yaml.Marshal(loader.Hidden(file))
	require.NoError(t, err)
	assert.NotContains(t, string(shown), "SEKRET")
	for _, public := range []string{"@host.invalid/path", "text/plain", "//user:", "&b=${! @b }"} {
		assert.Contains(t, string(shown), public)
	}
}
