package configfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

var transformForms = map[string]string{
	"Compose map":   "version: '3'\nservices:\n  kafka: {labels: {a.b: c}, environment: {A: b}}\n  kt:\n    environment:\n      rules.type: local # note\n      rules.local: >-\n        {{$$this}} x\n    ports: ['1:1']\n",
	"Compose list":  "services:\n  kt:\n    environment:\n      - rules.type=local\n      - 'rules.local={{$$this}} x'\n",
	"Compose merge": "x-base: &base\n  environment: &env {rules.type: remote}\nservices:\n  kt:\n    <<: *base\n    environment:\n      <<: *env\n      rules.type: local\n      rules.local: '{{$$this}} x'\n",
	"Deployment":    "apiVersion: apps/v1\nkind: Deployment\nspec:\n  template:\n    spec:\n      containers:\n      - {name: proxy, env: [{name: A}]}\n      - env:\n        - {name: rules.type, value: local}\n        - {name: rules.local, value: '{{$this}} x'}\n",
	"list alone":    "  - rules.type=local\n  - rules.local={{$this}} x\n",
	"map alone":     "rules.type: local\nrules.local: |-\n  {{$this}} x\n",
	"exported":      "rules.type=local\nexport rules.type\nrules.local={{$this}} x\n",
	"script":        "Run it:\n$ sudo docker run -de rules.type=local \\ \n  -e\"rules.local={{\\$this}} x\" $IMAGE > log 2>&1 &\ndocker run -e A=b other\necho -e done=1\n",
	"PowerShell":    "docker run `\n  -e=rules.type=local `\n  --env 'rules.local={{$this}} x' image\n",
	"no backslash":  "docker run -e rules.type=local\n  # note\n  -e rules.local='{{$this}} x' image\n",
}

var workerForms = map[string]string{
	"properties": "bootstrap.servers: b:1\nvalue.converter: V\n",
	"JSON":       `{"bootstrap.servers":"b:1","value.converter":"V"}`,
	"Compose":    "services:\n  ui: {environment: {CONNECT_URL: x, BOOTSTRAP_SERVERS: y}}\n  connect:\n    environment:\n      CONNECT_BOOTSTRAP_SERVERS: b:1\n      CONNECT_VALUE_CONVERTER: V\n    ports:\n      - '8083:8083'\n",
	"Debezium":   "BOOTSTRAP_SERVERS=b:1\nCONFIG_STORAGE_TOPIC=c\nVALUE_CONVERTER=V\n",
	"env alone":  "env:\n  - name: CONNECT_BOOTSTRAP_SERVERS\n    value: b:1\n  - name: CONNECT_VALUE_CONVERTER\n    value: V\n",
	"Strimzi":    "kind: KafkaConnect\nspec:\n  bootstrapServers: b:1\n  config: {value.converter: V}\n---\nkind: KafkaConnector\nspec: {class: C}\n",
	"command":    "docker run -e CONNECT_BOOTSTRAP_SERVERS=b:1 -e CONNECT_VALUE_CONVERTER=V image",
}

func TestContainersInEveryForm(t *testing.T) {
	for form, text := range transformForms {
		file, err := Read([]byte(text), Options{})
		require.NoError(t, err, form)
		assert.True(t, file.KafkaTransform, form)
		assert.Len(t, file.Entries, 2, form)
		assert.Equal(t, settings{"rules.type": "local", "rules.local": "{{$this}} x"}, read(t, text, ""), form)
	}
	for form, text := range workerForms {
		assert.Subset(t, readWith(t, text, Options{Worker: true}), settings{"bootstrap.servers": "b:1", "value.converter": "V"}, form)
	}
	assert.Equal(t, "org.apache.kafka.connect.json.JsonConverter", readWith(t, workerForms["Strimzi"], Options{Worker: true})["key.converter"])
}

func TestContainersAreNotMerged(t *testing.T) {
	for _, text := range []string{
		"services:\n  a: {environment: {rules.url: '1', retry.baseWait: 1s}}\n  b: {environment: [rules.url=2]}\n",
		"docker run --name a -e rules.url=1 -e retry.baseWait=1s image && docker run --name=b -e rules.url=2 image",
		"kind: Pod\nmetadata: {name: a}\nspec: {containers: [{env: [{name: rules.url, value: '1'}]}]}\n---\nkind: Pod\nmetadata: {name: b}\nspec: {containers: [{env: [{name: rules.url, value: '2'}]}]}\n",
	} {
		assert.Equal(t, settings{"rules.url": "2"}, read(t, text, "b"))
		_, err := Read([]byte(text), Options{})
		assert.EqualError(t, err, `the file holds 2 services; choose one with --name: ["a" "b"]`)
	}
}

func TestValuesFromElsewhere(t *testing.T) {
	filled := Entry{Key: "rules.url", Value: "http://${env:HOST}/r", Line: 1, Substituted: true}
	for text, want := range map[string]Entry{
		`rules.url=http://${HOST}/r`:                                     filled,
		`docker run -e "rules.url=http://$HOST/r" image`:                 filled,
		`docker run -e rules.url=http://${HOST:-x}/r image`:              filled,
		`environment: {rules.url: "http://${HOST:-x}/r"}`:                filled,
		`env: [{name: rules.url, value: "http://$(HOST)/r"}]`:            filled,
		`env: [{name: rules.url, valueFrom: {secretKeyRef: {name: s}}}]`: {Key: "rules.url", Value: "${env:rules.url}", Line: 1, Substituted: true},
		`rules.url='${HOST}'`:                                            {Key: "rules.url", Value: "${HOST}", Line: 1},
		"rules.url\nrules.type=remote":                                   unknown("rules.url", 1),
		`docker run -e rules.url image`:                                  unknown("rules.url", 1),
		`docker run -e rules.url="$(cat url)" image`:                     unknown("rules.url", 1),
		`docker run -e rules.url=${URL%/} image`:                         unknown("rules.url", 1),
		`environment: [rules.url]`:                                       unknown("rules.url", 1),
		`environment: {rules.url: }`:                                     unknown("rules.url", 1),
	} {
		file, err := Read([]byte(text), Options{Path: "a.yml"})
		require.NoError(t, err, text)
		assert.Equal(t, want, file.Entries[0], text)
	}
}

func TestTheExtensionDecidesBetweenYAMLAndProperties(t *testing.T) {
	const text = "connector.class: C\nchannel: \"c\"\nclient.id: x # who\n"
	assert.Equal(t, settings{"connector.class": "C", "channel": "c", "client.id": "x"}, readWith(t, text, Options{Path: "a.YML"}))
	assert.Equal(t, settings{"connector.class": "C", "channel": `"c"`, "client.id": "x # who"}, readWith(t, text, Options{Path: "a.properties"}))
	_, err := Read([]byte(text), Options{Path: "-"})
	assert.ErrorContains(t, err, "line 2: YAML and Java's properties read this differently")
	assert.Equal(t, settings{"connector.class": "C", "a": "b c"}, read(t, "connector.class: C\na: b c\n", ""))
	assert.Equal(t, settings{"connector.class": "C", "channel": "#{topic}"}, read(t, "connector.class: C\nchannel: #{topic}\n", ""))
}

func TestWhatWouldBeMisreadIsRefused(t *testing.T) {
	refused := func(o Options, cases map[string]string) {
		for text, want := range cases {
			_, err := Read([]byte(text), o)
			require.ErrorContains(t, err, want, text)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
	refused(Options{Path: "a.yaml"}, map[string]string{
		"a.b=Zürich\nc.d=hunter2\xe9":                                          "line 2, column 12: this is not UTF-8",
		"a.b:\u00a0hunter2":                                                    "line 1: YAML does not take a no-break space",
		"docker run -e\u00a0rules.url=hunter2 img":                             "line 1: a shell does not take a no-break space",
		"docker compose run -e rules.url=hunter2 img":                          `a line that starts with "docker run"`,
		"a.b: hunter2\xe9":                                                     "not UTF-8",
		"a.b: \"hunter2\nc.d: e":                                               "not valid YAML",
		`{"a.b": "hunter2\ud83d"}`:                                             "not valid JSON",
		"config: {a.b: hunter2}\nconfig: {c.d: e}":                             "line 2: this repeats the key on line 1",
		"services:\n  a:\n    env_file: x\n    environment: [rules.url=a]":     "line 3: env_file holds more settings",
		"env: [{name: rules.url}]\nenvFrom: [{secretRef: {name: hunter2}}]":    "line 2: envFrom holds more settings",
		"environment: {rules.local: [hunter2], rules.type: local}":             "must be text",
		"kind: ConfigMap\napiVersion: v1\ndata: {connector.class: hunter2}":    "nothing is read from its ConfigMap",
		"docker run -e rules.url=http://a?b=1&c=hunter2 -e rules.type=x img":   "put the value in single quotes",
		"docker run -e rules.url=<hunter2> -e rules.type=x img":                "put the value in single quotes",
		"docker run -d $OPTIONS -e rules.url=a img":                            "may hold more options",
		"docker run -e rules.url=a(hunter2 img":                                "line 1, column 26",
		"docker run -e rules.url=" + strings.Repeat("$(", maxScriptBytes/2-20): "a shell could not read this",
		"docker run " + strings.Repeat("a", maxScriptBytes):                    "limit of 256 KiB",
		workerForms["Compose"]:                                                 "goes after --worker",
	})
	refused(Options{Worker: true}, map[string]string{
		connectorForms["wrapped"]:                                         "holds no worker's settings",
		connectorForms["properties"]:                                      "holds no worker's settings",
		"KAFKA_BROKERS=hunter2":                                           "holds no worker's settings",
		"kafka:\n  servers: b\noverrides:\n  value.converter: V":          "holds no worker's settings",
		"kind: Connect\nspec: {replicas: 1}":                              "nothing is read from its Connect",
		"kind: KafkaConnect\nspec:\n  bootstrapServers: b\n  tls: {}":     "line 4: a KafkaConnect's spec.tls is not read",
		"services:\n  a: &a {environment: [CONNECT_GROUP_ID=g]}\n  b: *a": `2 workers; keep one in a copy of it: ["a" "b"]`,
	})
}

func TestAnyValueSurvivesAShell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching("[ a$\"'\\\\#&;<(){}=*é`-]{0,12}").Draw(t, "value")
		quoted, err := syntax.Quote("rules.url="+value, syntax.LangPOSIX)
		require.NoError(t, err)
		assert.Equal(t, settings{"rules.url": value}, read(t, "docker run -e "+quoted+" image", ""))
	})
}
