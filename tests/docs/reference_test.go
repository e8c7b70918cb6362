// Package docs generates the component reference and tests the manual.
package docs

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin"
	_ "github.com/nekton/nekton/plugins"
	"github.com/nekton/nekton/tests/internal/harness"
)

var update = flag.Bool("update", false, "rewrite docs/components")

const notice = "<!-- Generated from the component's spec by `make docs`. -->\n\n"

func TestComponentReference(t *testing.T) {
	dir := harness.Path("docs/components")
	pages := map[string]string{}
	for _, c := range plugin.Components() {
		pages[fileName(c)] = page(describe(t, c))
	}
	if *update {
		require.NoError(t, os.RemoveAll(dir))
		require.NoError(t, os.Mkdir(dir, 0o755))
		for name, text := range pages {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
	}

	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, files, len(pages), "run make docs")
	for name, text := range pages {
		written, _ := os.ReadFile(filepath.Join(dir, name))
		assert.True(t, text == string(written), "docs/components/%s is stale; run make docs", name)
	}
}

func fileName(c plugin.Component) string {
	if c.Type == "processor" {
		return c.Name + ".md"
	}
	return c.Name + "_" + c.Type + ".md"
}

func describe(t *testing.T, c plugin.Component) service.TemplateDataPlugin {
	env := service.GlobalEnvironment()
	view, ok := map[string]func(string) (*service.ConfigView, bool){
		"input": env.GetInputConfig, "processor": env.GetProcessorConfig, "output": env.GetOutputConfig, "metrics": env.GetMetricsConfig,
	}[c.Type](c.Name)
	require.True(t, ok, c.Name)
	data, err := view.TemplateData()
	require.NoError(t, err)
	require.NotEmpty(t, data.Summary, "%s has no summary", c.Name)
	return data
}

func page(d service.TemplateDataPlugin) string {
	var page strings.Builder
	fmt.Fprintf(&page, "%s# `%s` %s\n\n%s\n", notice, d.Name, d.Type, strings.TrimSpace(d.Summary+"\n\n"+strings.TrimSpace(d.Description)))
	if len(d.Fields) > 0 {
		page.WriteString("\n## Fields\n\n| Field | Type | Default | Meaning |\n|---|---|---|---|\n")
	}
	for _, f := range d.Fields {
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", f.FullName, fieldType(f), cell(fieldDefault(f)), cell(meaning(f)))
	}
	for _, example := range d.Examples {
		fmt.Fprintf(&page, "\n## Example: %s\n\n%s\n\n```yaml\n%s\n```\n", example.Title, strings.TrimSpace(example.Summary), strings.Trim(example.Config, "\n"))
	}
	return page.String()
}

func fieldType(f service.TemplateDataPluginField) string {
	text := strings.Replace(f.Type, "array", "list", 1)
	if f.IsInterpolated {
		text += ", interpolated"
	}
	if f.IsSecret {
		text += ", secret"
	}
	return text
}

func fieldDefault(f service.TemplateDataPluginField) string {
	if f.DefaultMarshalled == "" {
		return ""
	}
	return "`" + f.DefaultMarshalled + "`"
}

// benthosFields rewords the descriptions that Benthos writes in AsciiDoc.
var benthosFields = map[string]string{
	"client_certs[].password": "The password of an encrypted key.",
	"root_cas":                "Certificate authorities to trust, as PEM text.",
	"root_cas_file":           "A PEM file of certificate authorities to trust.",
	"client_certs":            "Client certificates, each as `cert` and `key` or as `cert_file` and `key_file`.",
	"enable_renegotiation":    "Let the server renegotiate.",
}

func meaning(f service.TemplateDataPluginField) string {
	_, leaf, _ := strings.Cut(f.FullName, "tls.")
	text, _, _ := strings.Cut(cmp.Or(benthosFields[leaf], f.Description), "\nThis field supports")
	text = strings.TrimSpace(text)
	for _, option := range f.AnnotatedOptions {
		text += fmt.Sprintf("<br>`%s`: %s", option[0], option[1])
	}
	if len(f.Options) > 0 {
		text += " One of `" + strings.Join(f.Options, "`, `") + "`."
	}
	return text
}

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "\n\n", "<br>", "\n", " ").Replace(text)
}
