package convert

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/checks"
)

// secret stands for every secret, and must never be printed.
const secret = "hunter2"

// The least that each tool needs. A test's own lines follow, and so win.
const (
	common = `name=n
topics=t
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false
`
	ems = common + `connector.class=com.celonis.kafka.connect.ems.sink.EmsSinkConnector
connect.ems.endpoint=https://ems.invalid/items
connect.ems.authorization.key=AppKey hunter2
connect.ems.target.table=rows
`
	ably = common + `connector.class=com.ably.kafka.connect.ChannelSinkConnector
channel=c
client.key=app.id:hunter2
`
	streams = `kafka.application.id=app
kafka.bootstrap.servers=kafka.invalid:9092
kafka.topic.source=in
kafka.topic.sink=out
rules.url=https://rules.invalid
`
)

// example is a configuration and what must become of it.
type example struct {
	config, worker string
	flags          Request
	// want holds YAML by its path in the pipeline. "~" is absent.
	want map[string]string
	// report holds texts that the report must have.
	report []string
	// warns is set if the configuration asks to lose data.
	warns bool
	// plainDecoders keeps the steps that read JSON without schemas, which nearly every example has.
	plainDecoders bool
}

func (e example) convert(t require.TestingT) (string, *Report) {
	req := e.flags
	var err error
	req.Config, err = configfile.Read([]byte(e.config), configfile.Options{Name: req.Name})
	require.NoError(t, err)
	if e.worker != "" {
		req.Worker, err = configfile.Read([]byte(e.worker), configfile.Options{Worker: true})
		require.NoError(t, err)
	}
	text, findings := Convert(req)
	assert.NotContains(t, text+findings.String(), secret)
	for _, want := range e.report {
		assert.Contains(t, findings.String(), want)
	}
	return text, findings
}

var variableUse = regexp.MustCompile(`\$\{(\w+)(?::[\w-]+)?\}`)

func (e example) check(t *testing.T) {
	t.Helper()
	text, findings := e.convert(t)
	require.False(t, findings.Refused(), findings.String())
	assert.Empty(t, lint(t, text), text)
	assert.Equal(t, e.warns, len(warnings(t, text)) > 0, "%v", warnings(t, text))

	var used, listed []string
	for _, match := range variableUse.FindAllStringSubmatch(text, -1) {
		addOnce(&used, match[1])
	}
	for _, variable := range findings.variables {
		listed = append(listed, variable.subject)
	}
	assert.ElementsMatch(t, used, listed)

	var document yaml.Node
	require.NoError(t, yaml.Unmarshal([]byte(text), &document))
	if steps := pipeline.Lookup(document.Content[0], "pipeline", "processors"); steps != nil && !e.plainDecoders {
		steps.Content = slices.DeleteFunc(steps.Content, func(step *yaml.Node) bool {
			format := pipeline.Lookup(step, "schema_decode", "format")
			return format != nil && format.Value == "json"
		})
		if len(steps.Content) == 0 {
			*pipeline.Lookup(document.Content[0], "pipeline") = yaml.Node{}
		}
	}
	for path, want := range e.want {
		got := []byte("~")
		if n := pipeline.Lookup(document.Content[0], strings.Split(path, ".")...); n != nil {
			got, _ = yaml.Marshal(n)
		}
		assert.YAMLEq(t, want, string(got), path)
	}
}

// lint is "nekton lint --skip-env-var-check" with no variables set, without our own checks.
func lint(t require.TestingT, text string) []service.Lint {
	lints, err := service.GlobalEnvironment().FullConfigSchema("", "").NewStreamConfigLinter().SetSkipEnvVarCheck(true).LintYAML([]byte(text))
	require.NoError(t, err, text)
	return lints
}

func warnings(t require.TestingT, text string) []checks.Finding {
	// The checks pass over a component while one of its variables is unset.
	text = regexp.MustCompile(`\$\{(?:ABLY_API_KEY|EMS_AUTHORIZATION|\w+_PASSWORD|OBFUSCATION_SALT)\}`).ReplaceAllString(text, "AppKey x")
	file, err := pipeline.Parse("converted.yaml", text, nil)
	require.NoError(t, err, text)
	found := checks.Run([]*pipeline.File{file}, nil, false)
	require.False(t, found.Refused(), "%v", found.Findings)
	return found.Findings
}

func checkAll(t *testing.T, examples map[string]example) {
	for name, e := range examples {
		t.Run(name, e.check)
	}
}

// prefixed puts a prefix before each line.
func prefixed(prefix, lines string) string {
	return prefix + strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n"+prefix) + "\n"
}
