package configfile

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/textfile"
)

type settings = map[string]string

func read(t require.TestingT, text, name string) settings {
	return readWith(t, text, Options{Name: name})
}

func readWith(t require.TestingT, text string, o Options) settings {
	file, err := Read([]byte(text), o)
	require.NoError(t, err, text)
	got := settings{}
	for _, e := range file.Entries {
		got[e.Key] = e.Value
	}
	return got
}

func asUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

var connectorForms = map[string]string{
	"wrapped":    `{"name": "é", "config": {"connector.class": "C", "tasks.max": 2, "topics": "a,b", "unset": null}}`,
	"flat":       "\n {\n\"name\": \"é\", \"connector.class\": \"C\", \"tasks.max\": \"2\", \"topics\": [\"a\", \"b\"]}\n",
	"exported":   `{"name":"é","config":{"connector.class":"C","name":"é","tasks.max":"2","topics":"a,b"},"tasks":[{"connector":"é","task":0}],"type":"sink"}`,
	"expanded":   `{"é":{"info":{"name":"é","config":{"connector.class":"C","tasks.max":"2","topics":"a,b"}},"status":{"name":"é"}}}`,
	"in a list":  `[{"name": "é", "config": {"connector.class": "C", "tasks.max": 2, "topics": "a,b"}}]`,
	"properties": "# note\n! note\n  name = \\u00e9\nconnector.class:C\n\ntasks.max 2\ntopics=a,\\\n    b",
	"stray":      "name=é\nconnector.class\u00a0= C\ntasks.max=2\ntopics=a,\\  \n    b\n",
	"resource":   "---\nkind: KafkaTopic\nspec: {config: {retention.ms: 1}}\n---\nkind: KafkaConnector\nmetadata: {name: é}\nspec:\n  class: C\n  tasksMax: 2\n  config:\n    <<: {topics: x}\n    topics: [a, b]\n",
	"kubectl":    `{"apiVersion":"v1","kind":"List","items":[{"kind":"KafkaConnector","metadata":{"name":"é"},"spec":{"class":"C","tasksMax":2,"config":{"topics":"a,b"}}}]}`,
	"confluent":  "apiVersion: platform.confluent.io/v1beta1\nkind: Connector\nmetadata: {name: x}\nspec:\n  name: é\n  class: C\n  taskMax: 2\n  configs: {topics: 'a,b'}\n",
	"flat YAML":  "name: 'é' # note\nconnector.class: \"C\"\ntasks.max: 2\ntopics:\n- a\n- b\n",
	"nested":     "name: é\nconfig:\n  connector: {class: C}\n  tasks.max: 2\n  topics: a,b\n",
}

func TestEveryFormInEveryEncoding(t *testing.T) {
	for form, text := range connectorForms {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for encoding, saved := range map[string]string{
			"UTF-8": text, "BOM": "\uFEFF" + text, "CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"),
			"UTF-16LE": asUTF16("\uFEFF"+crlf, binary.LittleEndian), "UTF-16BE": asUTF16("\uFEFF"+text, binary.BigEndian),
		} {
			assert.Equal(t, settings{"name": "é", "connector.class": "C", "tasks.max": "2", "topics": "a,b"}, read(t, saved, ""), "%s, %s", form, encoding)
		}
	}
}

func TestOnlyPropertiesMayBeLatin1(t *testing.T) {
	for form, text := range connectorForms {
		saved := strings.NewReplacer("é", "\xe9", "\u00a0", "\xa0").Replace(text)
		if form == "properties" || form == "stray" {
			assert.Equal(t, read(t, text, ""), read(t, saved, ""), form)
			continue
		}
		_, err := Read([]byte(saved), Options{})
		assert.ErrorAs(t, err, new(textfile.Error), form)
	}
	assert.Equal(t, settings{"a": "\u0080"}, read(t, "a=\x80", ""), "Windows-1252 would give a euro sign")
}

func TestOtherEncodingsAreRefusedWithThePosition(t *testing.T) {
	for text, want := range map[string]string{
		"{\r\n\"a.b\": \"é\xe9\"}":               "line 2, column 10",
		"rules.type=local\nrules.local=\xe9":     "line 2, column 13",
		"CONNECT_BOOTSTRAP_SERVERS=b\nA=\xe9":    "line 2, column 3",
		"\uFEFFa=\xe9":                           "line 1, column 3",
		asUTF16("a=b", binary.LittleEndian):      "line 1, column 2",
		asUTF16(`{"a.b":"é"}`, binary.BigEndian): "line 1, column 1",
	} {
		_, err := Read([]byte(text), Options{})
		assert.ErrorContains(t, err, want+": this is not UTF-8 text")
	}
}

func TestNameChoosesAmongConnectors(t *testing.T) {
	const two = `[{"name":"a","config":{"topics":"1"}},{"name":"b","config":{"topics":"2"}}]`
	assert.Equal(t, "2", read(t, two, "b")["topics"])
	_, err := Read([]byte(two), Options{})
	assert.EqualError(t, err, `the file holds 2 connectors; choose one with --name: ["a" "b"]`)
}

func TestEnvironmentForms(t *testing.T) {
	const rules = `[{"query":"a:\"b ]\" n:\\-1","template":"#{{$this}}"}]`
	for form, text := range map[string]string{
		"docker":        "rules.local=" + rules + "\nretry.baseWait=50 millis",
		"spaced":        "# note\n rules.local = " + rules + " \n\nretry.baseWait: \"50 millis\" # note\n",
		"single quotes": "export rules.local='" + rules + "'\nretry.baseWait='50 millis'\n",
		"double quotes": `rules.local="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`).Replace(rules) + "\"\nretry.baseWait=50 millis",
		"bare quotes":   `rules.local="` + rules + "\"\nretry.baseWait=50 millis",
		"spread":        "rules.local=[\n  " + rules[1:len(rules)-1] + "\n]\nretry.baseWait=50 \\\n  millis",
		"command":       "#!/bin/sh\ndocker run -d \\\n  -e rules.local='" + rules + "' \\\n  --env=retry.baseWait=50\\ millis \\\n  --name x image\n",
	} {
		assert.Equal(t, settings{"rules.local": rules, "retry.baseWait": "50 millis"}, read(t, text, ""), form)
	}
	assert.Equal(t, settings{"bootstrap.servers": "b:1", "consumer.client.id": "x"}, readWith(t, "CONNECT_BOOTSTRAP_SERVERS=b:1 # note\nCONNECT_CONSUMER_CLIENT_ID: \"x\"", Options{Worker: true}))
}

func TestFaultsAreNamedAndNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "holds no settings",
		"# hunter2":                              "holds no settings",
		"PK\x03\x04\x00\x00hunter2":              "line 1, column 5: this is not UTF-8 text",
		"{\n\"a.b\": \"hunter2\",\n}":            "this is not valid JSON",
		"{\n\"a.b\": hunter2}":                   "line 2, column 8",
		`{"a.b": "hunter2"`:                      "not valid JSON",
		"// hunter2\n{\"connector.class\": 1}":   "line 1, column 1",
		`{"error_code": 404}`:                    "holds no connector",
		"kind: KafkaConnector\nspec: *hunter2":   "not valid YAML",
		"kind: KafkaConnector\nspec: &a [*a]":    "limit of 32 levels",
		"a=1\nb=C:\\users\\hunter2":              `line 2: \u needs four hex digits`,
		"rules.type=local\n\nhunter2 x":          "line 3: expected NAME=value",
		"docker run -e rules.url='hunter2":       "line 1: a quote is never closed",
		strings.Repeat("[", 1000):                "limit of 32 levels",
		strings.Repeat("a=hunter2\n", 10_001):    "limit of 10000 keys",
		strings.Repeat("hunter2 ", MaxBytes/8+1): "limit of 4 MiB",
	} {
		_, err := Read([]byte(text), Options{})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAliasesCannotUnfoldWithoutBound(t *testing.T) {
	text := "kind: KafkaConnector\na0: &a0 [x, x, x, x]\n"
	for i := 1; i < 14; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i, i-1)
	}
	_, err := Read([]byte(text), Options{})
	assert.ErrorIs(t, err, errTooComplex)
}

// javaEscape writes text as Properties.store does, with lines continued at random.
func javaEscape(t *rapid.T, text string) string {
	var out strings.Builder
	for i, unit := range utf16.Encode([]rune(text)) {
		if i > 0 && rapid.IntRange(0, 5).Draw(t, "wrap") == 0 {
			out.WriteString("\\\n  ")
		}
		switch {
		case unit <= ' ' || unit > '~':
			fmt.Fprintf(&out, `\u%04X`, unit)
		case strings.ContainsRune(`\=:#!`, rune(unit)):
			out.WriteString(`\` + string(rune(unit)))
		default:
			out.WriteRune(rune(unit))
		}
	}
	return out.String()
}

func TestAnySettingsSurviveEachFormat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.StringMatching(`[ \t\n\\"'#!=:${}u0a😀]{0,12}`))
		want := rapid.MapOf(rapid.StringMatching(`[a-z]{1,4}\.[a-z$ :=]{0,4}[a-z]`), value).Draw(t, "settings")
		want["connector.class"] = "C"

		asJSON, err := json.Marshal(want)
		require.NoError(t, err)
		assert.Equal(t, want, read(t, string(asJSON), ""))
		assert.Equal(t, want, read(t, asUTF16("\uFEFF"+string(asJSON), binary.LittleEndian), ""))

		config := yaml.Node{Kind: yaml.MappingNode}
		properties := ""
		for _, key := range slices.Sorted(maps.Keys(want)) {
			properties += javaEscape(t, key) + rapid.SampledFrom([]string{"=", " = ", ":", "\t"}).Draw(t, "separator") + javaEscape(t, want[key]) + "\n"
			for _, text := range []string{key, want[key]} {
				config.Content = append(config.Content, &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text})
			}
		}
		assert.Equal(t, want, read(t, properties, ""))
		asYAML, err := yaml.Marshal(map[string]*yaml.Node{"config": &config})
		require.NoError(t, err)
		assert.Equal(t, want, read(t, string(asYAML), ""))
	})
}

func TestJAAS(t *testing.T) {
	login, err := ReadJAAS("/* note */ a.B required\n  username=bob // note\n password = \"p\\\"a\\\\s;=\\t\\101\" scope='x y' id=${file:/a b:c};")
	require.NoError(t, err)
	assert.Equal(t, Login{"a.B", settings{"username": "bob", "password": "p\"a\\s;=\tA", "scope": "x y", "id": "${file:/a b:c}"}}, login)
	for _, bad := range []string{"", "a.B", `a.B required password="x;`, `a.B required password;`, `a.B required a=b; c.D required e=f;`, `a.B required a b c;`} {
		_, err := ReadJAAS(bad)
		assert.ErrorIs(t, err, errJAAS, bad)
	}
}

func TestAnyPasswordSurvivesJAAS(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.OneOf(rapid.String(), rapid.StringMatching(`[ \n\\"';=/*#${}0a]{0,12}`)).Draw(t, "password")
		login, err := ReadJAAS(`M required password="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(password) + `";`)
		require.NoError(t, err)
		assert.Equal(t, password, login.Options["password"])
	})
}

func FuzzRead(f *testing.F) {
	for _, text := range connectorForms {
		f.Add([]byte(text))
	}
	f.Add([]byte("rules.local=[\n{\"a\":'b'}]\nexport x=\"y\\\"\"\n"))
	f.Add([]byte("docker run -e rules.url='a' --env=b=\"c\" \\\n x"))
	for _, forms := range []map[string]string{transformForms, workerForms} {
		for _, text := range forms {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = Read(data, Options{Worker: true, Path: "a.yaml"})
		file, err := Read(data, Options{})
		require.Equal(t, err == nil, len(file.Entries) > 0)
		for _, e := range file.Entries {
			require.LessOrEqual(t, e.Line, len(data))
		}
	})
}

func FuzzReadJAAS(f *testing.F) {
	f.Add(`a.B required /* c */ username="a\"\12" password='b' x=${y:z};`)
	f.Fuzz(func(t *testing.T, text string) {
		login, err := ReadJAAS(text)
		require.Equal(t, err == nil, login.Module != "")
	})
}
