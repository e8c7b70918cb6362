// Package contract holds the tests that every processor and output of ours must
// pass. Each family describes its components in a file of its own.
package contract

import (
	_ "embed"
	"slices"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/nekton/nekton/internal/jsondoc"
	_ "github.com/nekton/nekton/plugins"
)

// secret stands for a user's data. It must never show in an error or a log.
const secret = "s3cr3t-payload"

//go:embed testdata/benthos_components.txt
var benthosComponents string

func TestEveryComponentHasACase(t *testing.T) {
	covered := append(strings.Split(benthosComponents, "\n"), integrationOutputs...)
	for _, c := range processorCases {
		covered = append(covered, "processor "+c.name)
	}
	for _, c := range outputCases {
		covered = append(covered, "output "+c.name)
	}
	mustBeCovered := func(kind string) func(string, *service.ConfigView) {
		return func(name string, _ *service.ConfigView) {
			assert.True(t, slices.Contains(covered, kind+" "+name), "%s %s is missing from the contract suite", kind, name)
		}
	}
	service.GlobalEnvironment().WalkProcessors(mustBeCovered("processor"))
	service.GlobalEnvironment().WalkOutputs(mustBeCovered("output"))
}

// check runs one clause of the contract, and fails it if goroutines outlive it.
func check(t *testing.T, name string, clause func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		before := goleak.IgnoreCurrent()
		t.Cleanup(func() { goleak.VerifyNone(t, before) })
		clause(t)
	})
}

// onBothPaths checks a clause with a message for each record, and on the direct path.
func onBothPaths(t *testing.T, name string, clause func(t *testing.T, direct bool)) {
	check(t, name, func(t *testing.T) { clause(t, false) })
	check(t, name+", direct", func(t *testing.T) { clause(t, true) })
}

// malformedPayloads are not JSON, or are past its limits.
func malformedPayloads() map[string]string {
	return map[string]string{
		"empty":         "",
		"text":          secret,
		"cut off":       `{"data":{"` + secret + `":"` + secret,
		"bad escape":    `{"data":{"` + secret + `":"\q` + secret + `"}}`,
		"bad number":    `{"` + secret + `":01}`,
		"trailing text": `{"a":1} ` + secret,
		"invalid UTF-8": `{"a":"` + secret + "\xff\"}",
		"binary":        "\x00\xff\xfe\x80" + secret,
		"too deep":      strings.Repeat(`{"a":`, jsondoc.MaxDepth+1) + `"` + secret + `"` + strings.Repeat("}", jsondoc.MaxDepth+1),
		"too large":     tooLarge,
	}
}

var tooLarge = `{"a":"` + strings.Repeat("x", jsondoc.MaxBytes) + `"}`
