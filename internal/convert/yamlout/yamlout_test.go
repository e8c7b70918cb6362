package yamlout

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/plugin"
)

func as(key string, n Node) Node {
	n.Key = key
	return n
}

// readBack puts a value in every kind of place, and returns what Benthos itself
// gives a component for each.
func readBack(t require.TestingT, value Node, comment string, variables map[string]string) (got []string) {
	text := Document(Map(as("label", String("p")), as("probe", Map(
		as("field", value.Because(comment)),
		as("items", List(value, value)),
		as("deep", List(Map(as("first", value.Because(comment)), as("second", value)).Because(comment))),
	))).Because(comment))

	spec := service.NewConfigSpec().Fields(service.NewStringField("field"), service.NewStringListField("items"),
		service.NewObjectListField("deep", service.NewStringField("first"), service.NewStringField("second")))
	require.NoError(t, service.RegisterProcessor("probe", spec, func(parsed *service.ParsedConfig, _ *service.Resources) (service.Processor, error) {
		c := plugin.NewConfig(parsed)
		deep := c.Objects("deep")[0]
		got = append(c.Strings("items"), c.String("field"), deep.String("first"), deep.String("second"))
		return nil, errRead
	}))
	builder := service.NewResourceBuilder()
	builder.SetEnvVarLookupFunc(func(_ context.Context, name string) (string, bool) {
		value, ok := variables[name]
		return value, ok
	})
	require.NoError(t, builder.AddProcessorYAML(text), text)
	resources, stop, err := builder.Build()
	require.NoError(t, err)
	require.ErrorContains(t, resources.AccessProcessor(context.Background(), "p", nil), errRead.Error())
	require.NoError(t, stop(context.Background()))
	return got
}

var errRead = errors.New("the probe has read its fields")

func fiveTimes(s string) []string { return []string{s, s, s, s, s} }

var tricky = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"$", "{", "}", "${A}", "${{a}}", "${A:b}", "${!x}", `"`, "'", `\`, `\n`, "#", " #", ": ", "- ", " ", "\t", "\n", "\r", "\u2028", "\u0085", "\uFEFF",
		"null", "~", "yes", "1", "1e3", "0x1f", "_1", "2020-01-31", "<<", "=", "*a", "&a", "!t", "|", ">", "%", "@", "[", "]", ",", "---", "a", "5s",
	}))
	return strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "")
})

func TestAnyTextArrivesUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := tricky.Draw(t, "text")
		assert.Equal(t, fiveTimes(text), readBack(t, String(text), tricky.Draw(t, "comment"), nil))
	})
}

func TestAnySecretOfOneLineArrivesUnchanged(t *testing.T) {
	oneLine := rapid.Map(tricky, func(s string) string {
		return strings.ReplaceAll(strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r != '\t' && !strconv.IsPrint(r) }), ""), "${{", "") + "x"
	})
	rapid.Check(t, func(t *rapid.T) {
		secret := oneLine.Draw(t, "secret")
		assert.Equal(t, fiveTimes(secret), readBack(t, Secret(Part{Variable: "S"}), "", map[string]string{"S": secret}))
	})
}

func TestAnyTextAroundAVariableArrivesUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := tricky.Draw(t, "before"), tricky.Draw(t, "after")
		value := Text(Part{Literal: before, Variable: "V"}, Part{Literal: after})
		assert.Equal(t, fiveTimes(before+"v"+after), readBack(t, value, "", map[string]string{"V": "v"}))
	})
}

func TestEscapedVariableKeepsItsLines(t *testing.T) {
	assert.Equal(t, fiveTimes("a\n\"b\\\n"), readBack(t, Escaped(Part{Variable: "V"}), "", map[string]string{"V": "a\n" + `\"b\\` + "\n"}))
}

func TestLayout(t *testing.T) {
	assert.Equal(t, `# Heading

a:
  # Why
  b: 1
  c: [x, 'y z']

d:
  - e: {}
  - f: |-
      Bearer ${KEY}
`, Document(Map(
		as("a", Map(as("b", Int(1).Because("Why")), as("gone", Map(Node{})), as("c", List(String("x"), Node{}, String("y z"))))),
		as("d", List(Map(as("e", Object())), Map(as("f", Text(Part{Literal: "Bearer ", Variable: "KEY"}))))),
	).Because("Heading")))
}

func FuzzString(f *testing.F) {
	for _, seed := range []string{"", "${{amount}}", `p"a\s#s $x`, "a\n b\n", "0o7"} {
		f.Add(seed, seed)
	}
	f.Add("a", "\xc3")
	f.Fuzz(func(t *testing.T, text, comment string) {
		if !utf8.ValidString(text) {
			return
		}
		document := Document(Map(as("a", String(text).Because(comment)), as("b", List(String(text)))))
		require.NotContains(t, document, "${")
		var got struct {
			A yaml.Node
			B []yaml.Node
		}
		require.NoError(t, yaml.Unmarshal([]byte(document), &got))
		for _, n := range []yaml.Node{got.A, got.B[0]} {
			require.Equal(t, "!!str", n.Tag)
			require.Equal(t, text, n.Value)
		}
	})
}
