package rules

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

func tryRules(t *testing.T, stdin string, args ...string) *harness.Process {
	cmd := harness.Command(t, []string{"WORD=paid"}, append([]string{"rules"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	p := harness.Start(t, cmd)
	p.Wait()
	return p
}

func TestCommandReadsTheRulesOfAPipeline(t *testing.T) {
	t.Parallel()
	const rules = "- query: 'n:7'\n  template: {z: '{{n}}', a: 1.50}\n"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, rules) }))
	t.Cleanup(server.Close)
	file := harness.WriteFile(t, "rules.yaml", rules)
	pipeline := harness.WriteFile(t, "p.yaml", fmt.Sprintf(`
input: {kafka: {seed_brokers: [${UNSET}], topics: [t], consumer_group: g}}
pipeline:
  processors:
    - label: inline
      rules_transform:
        extended_rules: true
        rules: [{query: "s:${WORD}", topic: out, template: {z: "{{$key}}", a: "{{$headers.h}}"}}]
    - try: [rules_transform: {file: %q, query: {mixed_numbers: true}}]
    - label: remote
      rules_transform: {url: %q}
`, file, server.URL))
	for want, args := range map[string][]string{
		`emits {"z":7,"a":1.50}`:               {file},
		`emits {"a":"1,2","z":"k"} to out`:     {pipeline, "--processor", "inline", "--key", "k", "--header", "h=1,2"},
		`emits {"z":7.0,"a":1.50}`:             {pipeline, "--processor", "pipeline.processors.1.try.0"},
		`probably meant: n:(7 OR 7.0)`:         {pipeline, "--processor", "pipeline.processors.1.try.0", "--mixed-numbers=false"},
		`document 2` + "\n  rule 0 emits":      {pipeline, "--processor", "remote"},
		`inline, pipeline.processors.1.try.0,`: {pipeline},
	} {
		assert.Contains(t, tryRules(t, `{"n":7.0,"s":"paid"} {"n":7}`, args...).Output(), want)
	}
}

func TestWarningsSayWhatWasMeant(t *testing.T) {
	t.Parallel()
	rules := harness.WriteFile(t, "rules.json", `[
		{"query": "a:1 AND b:1 OR c:1", "template": 0}, {"query": "_exists_:note", "template": 1},
		{"query": "total:[100 TO *]", "template": 2}, {"query": "zip:10115", "template": 3}]`)
	static, withDocument := []string{"(a:1 AND b:1) OR c:1", "note:*"}, []string{"total:([100 TO *] OR [100.0 TO *])", `zip:"10115"`}

	command := tryRules(t, strings.Repeat(`{"total":120.5,"zip":"10115"}`, 2), rules)
	assert.Zero(t, command.Wait())
	for _, meant := range append(withDocument, static...) {
		assert.Equal(t, 1, strings.Count(command.Stderr.String(), "probably meant: "+meant), meant)
	}
	lint := harness.Run(t, nil, "lint", harness.WriteFile(t, "p.yaml", "pipeline: {processors: [rules_transform: {file: "+rules+"}]}"))
	assert.Zero(t, lint.Wait())
	for _, meant := range static {
		assert.Contains(t, lint.Output(), "probably meant: "+meant)
	}
}

func startPlayground(t *testing.T, address string, args ...string) (server *harness.Process, url string) {
	server = harness.Start(t, harness.Command(t, nil, append([]string{"rules", "--serve", address}, args...)...))
	server.WaitFor("Ctrl+C")
	return server, regexp.MustCompile(`http://\S+`).FindString(server.Output())
}

func TestServe(t *testing.T) {
	t.Parallel()
	server, url := startPlayground(t, "127.0.0.1:0", harness.Path("resources/rules/orders.json"), "--pure-negation")
	ask := func(method, path, host, origin string) (int, string) {
		request, err := http.NewRequest(method, url+path, nil)
		require.NoError(t, err)
		request.Host = host
		request.Header.Set("Origin", origin)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.StatusCode, string(body)
	}
	_, body := ask(http.MethodGet, "", "", "")
	assert.Contains(t, body, "complain*")
	assert.Contains(t, body, "  pure_negation: true")
	status, _ := ask(http.MethodGet, "", "other.example", "")
	assert.Equal(t, http.StatusForbidden, status)
	status, _ = ask(http.MethodPost, "results", "", "http://other.example")
	assert.Equal(t, http.StatusForbidden, status)
	assert.Zero(t, server.Stop())

	for address, want := range map[string]string{":0": "add --allow-unauthenticated", "4196": "is not HOST:PORT"} {
		refused := harness.Run(t, nil, "rules", "--serve", address)
		assert.Equal(t, 1, refused.Wait())
		assert.Contains(t, refused.Output(), want)
	}
}
