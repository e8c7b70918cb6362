package pipeline

import (
	"context"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func seed(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
}

var (
	probeSpec = service.NewConfigSpec().Fields(
		service.NewStringField("text").Default("none"),
		service.NewStringField("key").Secret().Default(""),
		service.NewIntField("number").Default(0),
		service.NewStringListField("list").Default([]string{}),
		service.NewAnyField("free").Optional(),
	)
	built []any // the configs that Benthos has given to probes
)

type probe struct{}

func (probe) Process(context.Context, *service.Message) (service.MessageBatch, error) {
	return nil, nil
}
func (probe) Close(context.Context) error { return nil }

func init() {
	service.MustRegisterProcessor("probe", probeSpec, func(config *service.ParsedConfig, _ *service.Resources) (service.Processor, error) {
		fields, err := config.FieldAny()
		delete(fields.(map[string]any), "<<") // Benthos passes it on as an unknown field
		built = append(built, fields)
		return probe{}, err
	})
}

// builtByBenthos has "run --chilled" build a pipeline, and returns what its probes got.
func builtByBenthos(source Source, options ...service.CLIOptFunc) ([]any, error) {
	args := []string{"benthos", "run", "--chilled", "--log.level", "off"}
	for _, override := range source.Overrides {
		args = append(args, "--set", override)
	}
	built = nil
	started := errors.New("started")
	_, err := service.RunCLIToCode(context.Background(), append(options,
		service.CLIOptSetArgs(append(args, source.Path)...),
		service.CLIOptOnStreamStart(func(*service.RunningStreamSummary) error { return started }))...)
	if errors.Is(err, started) {
		return built, nil
	}
	return nil, err
}

func probesOf(t require.TestingT, file *File) (configs []any) {
	Walk(file.Components, func(c *Component) {
		if c.Name == "probe" {
			text, err := c.YAML()
			require.NoError(t, err)
			parsed, err := probeSpec.ParseYAML(text, nil)
			require.NoError(t, err)
			fields, err := parsed.FieldAny()
			require.NoError(t, err)
			configs = append(configs, fields)
		}
	})
	return configs
}

// author writes YAML in which any value may be an anchor, or an alias of an earlier one of its kind.
type author struct {
	*rapid.T
	anchors map[string][]string
}

func (a author) pick(choices ...string) string { return rapid.SampledFrom(choices).Draw(a.T, "choice") }

func (a author) shared(kind string, write func() string) string {
	switch choice := rapid.IntRange(0, 5).Draw(a.T, "sharing"); {
	case choice == 5 && a.anchors[kind] != nil:
		return "*" + a.pick(a.anchors[kind]...) + " "
	case choice < 3:
		return write()
	}
	text := write()
	name := fmt.Sprint(kind, len(a.anchors[kind]))
	a.anchors[kind] = append(a.anchors[kind], name)
	return "&" + name + " " + text
}

func (a author) text() string {
	return a.shared("text", func() string {
		return a.pick("a", "0123", `"${WORD}"`, "${WORD}", `"x${UNSET}"`, `"${UNSET:b}"`, `"${EMPTY:c}"`, `"${LINES}"`, `'${LINES}'`,
			`"${{WORD}}"`, `"${CODED|base64decode}"`, `"${UNSET:YQ==|base64decode}"`, `"${UNSET:${WORD}}"`, `"${UNSET:-d}"`)
	})
}

func (a author) settings() string {
	return a.shared("settings", func() string {
		var fields []string
		for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"<<", "text", "key", "number", "list", "free"}), rapid.ID).Draw(a.T, "fields") {
			switch merged := a.anchors["settings"]; {
			case name == "<<" && merged != nil:
				fields = append(fields, fmt.Sprintf(a.pick("<<: *%s ", "<<: [*%s ]"), a.pick(merged...)))
			case name == "free" && merged != nil:
				fields = append(fields, "free: {<<: *"+a.pick(merged...)+" , text: own}")
			case name == "text", name == "key":
				fields = append(fields, name+": "+a.text())
			case name == "number":
				fields = append(fields, "number: "+a.pick("1", "${NUMBER}", "${UNSET:2}", "${UNSET}", "0x10", "${WORD}"))
			case name == "list":
				fields = append(fields, "list: "+a.shared("list", func() string { return "[" + a.text() + ", ${TWO}]" }))
			}
		}
		return "{" + strings.Join(fields, ", ") + "}"
	})
}

func (a author) processors(depth int) string {
	return a.shared("processors", func() string {
		var list []string
		for range rapid.IntRange(1, 2).Draw(a.T, "processors") {
			list = append(list, a.shared("processor", func() string {
				form := a.pick("{probe: %s}", "{type: probe, plugin: %s}", "{try: %s}", "{type: try, plugin: %s}")
				if strings.Contains(form, "try") && depth == 0 {
					return fmt.Sprintf(form, a.processors(1))
				}
				return fmt.Sprintf(strings.ReplaceAll(form, "try", "probe"), a.settings())
			}))
		}
		return "[" + strings.Join(list, ", ") + "]"
	})
}

const surroundings = "http: {enabled: false}\ninput: {generate: {count: 1, mapping: root = deleted()}%s}\n"

func TestWeLoadWhatBenthosBuilds(t *testing.T) {
	seed(t)
	for name, value := range map[string]string{"WORD": "word", "EMPTY": "", "LINES": "a\nb", "CODED": "eHl6", "NUMBER": "7", "TWO": "p, q"} {
		t.Setenv(name, value)
	}
	path, outcomes := filepath.Join(t.TempDir(), "p.yaml"), map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		a := author{t, map[string][]string{}}
		source := Source{Path: path, UnsetIsEmpty: true}
		for _, section := range rapid.Permutation([]string{surroundings, "pipeline: {threads: 1%s}\n", "output: {drop: {}%s}\n"}).Draw(t, "sections") {
			source.Text += fmt.Sprintf(section, ", processors: "+a.processors(0))
		}
		for range rapid.IntRange(0, 2).Draw(t, "overrides") {
			source.Overrides = append(source.Overrides, a.pick(
				"logger.static_fields.channel=#ops", "logger.static_fields.a~1b=c", "pipeline.processors.-.probe.list=x", "pipeline.processors.-.probe.text=#x",
				"pipeline.processors.0.probe.text=${WORD}", "pipeline.processors.-1.probe.list.-=y", "output.processors.0.probe.number=3", "input.processors.-.probe={key: k}"))
		}
		require.NoError(t, os.WriteFile(path, []byte(source.Text), 0o600))

		want, failure := builtByBenthos(source)
		file, err := new(Loader).Load(source)
		predicted := err != nil || slices.ContainsFunc(file.Notes, func(n Note) bool { return strings.HasPrefix(n.Text, "run ") })
		outcomes[failure == nil]++
		if failure != nil {
			require.True(t, predicted, "%s%v\nBenthos: %v", source.Text, source.Overrides, failure)
			return
		}
		require.NoError(t, err, "%s%v", source.Text, source.Overrides)
		require.False(t, predicted, "%s%v\n%v", source.Text, source.Overrides, file.Notes)
		require.ElementsMatch(t, want, probesOf(t, file), "%s%v", source.Text, source.Overrides)
	})
	assert.Positive(t, outcomes[true])
	assert.Positive(t, outcomes[false])
}

func TestASecretFromAFileReachesBenthosUnchangedOrIsRefused(t *testing.T) {
	seed(t)
	dir := t.TempDir()
	pieces := rapid.SampledFrom([]string{"a", "1", "0", " ", "#", ": ", `"`, "'", `\`, "\n", "\r", "\t", "${A}", "${{A}}", "*", "&", "!", ",", "}", "[", "null", "é", "\u2028", "😀", "-", "|"})
	rapid.Check(t, func(t *rapid.T) {
		secret := strings.Join(rapid.SliceOf(pieces).Draw(t, "secret"), "")
		form := rapid.SampledFrom([]string{`"%s"`, `"Key %s"`, "%s", "'%s'", "Key %s"}).Draw(t, "form")
		reference, stored := "${PASS}", secret
		if rapid.Bool().Draw(t, "base64") {
			reference, stored = "${PASS|base64decode}", base64.StdEncoding.EncodeToString([]byte(secret))
		}
		l, source := &Loader{SecretsDir: dir}, Source{Path: filepath.Join(dir, "p.yaml")}
		text := fmt.Sprintf(surroundings+"output: {drop: {}}\npipeline: {processors: [probe: {key: "+form+"}]}", "", reference)
		require.NoError(t, os.WriteFile(source.Path, []byte(text), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "PASS"), []byte(stored+"\r\n"), 0o600))

		file, err := l.Load(source)
		require.NoError(t, err)
		spelled, err := l.Spell([]*File{file})
		if err != nil {
			require.Contains(t, []string{"'%s'", "Key %s"}, form, "double quotes, or none around the variable alone, always work")
			require.ErrorContains(t, err, "put double quotes")
			return
		}
		configs, err := builtByBenthos(source, service.CLIOptSetEnvVarLookup(func(_ context.Context, name string) (string, bool) { return spelled[name], true }))
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintf(strings.Trim(form, `"'`), secret), configs[0].(map[string]any)["key"])
	})
}
