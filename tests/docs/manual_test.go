package docs

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/tests/internal/harness"
)

// manualPage is a Markdown file, split into its prose and its fenced blocks.
type manualPage struct {
	path, prose string
	blocks      []block
}

type block struct {
	line           int
	language, text string
}

var fence = regexp.MustCompile("^( *)(`{3,})(.*)")

func readPage(t *testing.T, path string) manualPage {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	p := manualPage{path: path}
	var opening []string // nil outside a block
	for i, line := range strings.Split(string(text), "\n") {
		switch match := fence.FindStringSubmatch(line); {
		case opening == nil && match != nil:
			opening = match
			p.blocks = append(p.blocks, block{line: i + 1, language: strings.ToLower(strings.TrimSpace(match[3]))})
		case opening == nil:
			p.prose += line + "\n"
		case match != nil && len(match[2]) >= len(opening[2]):
			opening = nil
		default:
			p.blocks[len(p.blocks)-1].text += strings.TrimPrefix(line, opening[1]) + "\n"
		}
	}
	require.Nil(t, opening, "%s has a block that never ends", path)
	return p
}

func manual(t *testing.T) []manualPage {
	pages := []manualPage{readPage(t, harness.Path("README.md"))}
	require.NoError(t, filepath.WalkDir(harness.Path("docs"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, readPage(t, path))
		}
		return err
	}))
	return pages
}

// asPipeline puts a list of processors, or one of our components, in its section.
func asPipeline(text string) string {
	indented := "\n    " + strings.ReplaceAll(text, "\n", "\n    ")
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 || len(document.Content[0].Content) == 0 {
		return text // for lint to judge
	}
	root := document.Content[0]
	if root.Kind == yaml.SequenceNode {
		return "pipeline:\n  processors:" + indented
	}
	for _, c := range plugin.Components() {
		switch {
		case c.Name != root.Content[0].Value:
		case c.Type == "processor":
			return "pipeline:\n  processors:\n  -" + indented
		case c.Name != "kafka" || (c.Type == "input") == strings.Contains(text, "consumer_group"):
			return c.Type + ":" + indented
		}
	}
	return text
}

// lintBlocks returns what lint says of the YAML blocks, in files named after their places.
func lintBlocks(t *testing.T, pages []manualPage) (findings string, blocks int) {
	dir := t.TempDir()
	for i, p := range pages {
		for _, b := range p.blocks {
			if b.language == "yaml" || b.language == "yml" {
				blocks++
				name := fmt.Sprintf("%d_%s_line_%d.yaml", i, filepath.Base(p.path), b.line)
				require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(asPipeline(b.text)), 0o600))
			}
		}
	}
	p := harness.Run(t, nil, "lint", "--skip-env-var-check", dir+"/...")
	if p.Wait() != 0 {
		findings = "lint failed\n"
	}
	return findings + strings.ReplaceAll(p.Output(), dir+"/", ""), blocks
}

func TestEveryYAMLBlockLints(t *testing.T) {
	findings, blocks := lintBlocks(t, manual(t))
	assert.Empty(t, findings, "open a block that is not nekton's YAML with two words, as in ```yaml prometheus")
	assert.GreaterOrEqual(t, blocks, 30)
}

var (
	codeSpan = regexp.MustCompile("`[^`]*`")
	link     = regexp.MustCompile(`(?m)\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)|\b(?:src|href)="([^"]+)"`)
	heading  = regexp.MustCompile(`(?m)^#+ +(.+?) *$`)
	notInID  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// anchors returns the ids that GitHub gives a page's headings.
func anchors(p manualPage) (ids []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		id := strings.ReplaceAll(notInID.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[id]++; seen[id] > 1 {
			id = fmt.Sprintf("%s-%d", id, seen[id]-1)
		}
		ids = append(ids, id)
	}
	return ids
}

func brokenLinks(t *testing.T, p manualPage) (broken []string) {
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, "code"), -1) {
		text := strings.Join(match[1:], "")
		target, err := url.Parse(text)
		require.NoError(t, err, p.path)
		if target.Scheme != "" {
			continue
		}
		path := p.path
		if target.Path != "" {
			path = filepath.Join(filepath.Dir(p.path), target.Path)
		}
		if _, err := os.Stat(path); err != nil ||
			target.Fragment != "" && filepath.Ext(path) == ".md" && !slices.Contains(anchors(readPage(t, path)), target.Fragment) {
			broken = append(broken, text)
		}
	}
	return broken
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	for _, p := range manual(t) {
		assert.Empty(t, brokenLinks(t, p), p.path)
	}
}

func TestAFaultyPageIsCaught(t *testing.T) {
	p := readPage(t, harness.WriteFile(t, "page.md", strings.ReplaceAll(`# The ~kafka~ input, again
[good](#the-kafka-input-again), [~good~](page.md), [far](https://example.com), ~[code](x)~,
[bad](#nowhere), ![bad](absent.svg)
~~~yaml
- flatten: {colour: red}
~~~
1. Indented:
   ~~~yaml
   flatten: {shape: round}
   ~~~
~~~yaml
input: {kafka: {seed_brokers: [a], topics: [t], consumer_group: g}}
output: {stdout: {}}
~~~
~~~yaml prometheus
scrape_configs: []
~~~
`, "~", "`")))
	assert.Equal(t, []string{"#nowhere", "absent.svg"}, brokenLinks(t, p))
	findings, _ := lintBlocks(t, []manualPage{p})
	for _, want := range []string{`line_4\.yaml.*colour`, `line_8\.yaml.*shape`, `line_11\.yaml.*refused`} {
		assert.Regexp(t, want, findings)
	}
	assert.NotContains(t, findings, "scrape_configs")
}
