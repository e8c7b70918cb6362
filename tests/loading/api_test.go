package loading

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

type server struct {
	*harness.Process
	t *testing.T
}

func serve(t *testing.T, dir, command string, args ...string) server {
	address := harness.FreeAddress(t)
	cmd := harness.Command(t, []string{"MY_TOKEN=SEKRET-from-env"}, append([]string{
		command, "-s", "http.address=" + address, "-s", "http.debug_endpoints=true", "--log.level", "trace", "--secrets-dir", dir,
	}, args...)...)
	cmd.Dir = dir
	s := server{harness.Start(t, cmd), t}
	s.HTTP = address
	s.WaitFor("Launching")
	harness.Until(t, "the server answers", func() bool { status, _ := s.Get("/ping"); return status == http.StatusOK })
	return s
}

// call demands a status, and that the answer shows no secret.
func (s server) call(method, path, body string, status int) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.HTTP+path, strings.NewReader(body))
	require.NoError(s.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, status, response.StatusCode, "%s %s: %s", method, path, answer)
	assert.NotContains(s.t, string(answer), "SEKRET")
	return string(answer)
}

func (s server) config(id string) string {
	var info struct{ Config json.RawMessage }
	require.NoError(s.t, json.Unmarshal([]byte(s.call(http.MethodGet, "/streams/"+id, "", http.StatusOK)), &info))
	return string(info.Config)
}

// everySecret has a marked value in each kind of place. Nothing listens at ADDRESS.
const everySecret = `
input:
  broker:
    inputs:
      - generate: {interval: 50ms, mapping: 'root = {"a": "${FROM_FILE}".length(), "b": "${MY_TOKEN}".length()}'}
      - http_client: {url: "http://user:SEKRET-url@ADDRESS/x?key=SEKRET-query", headers: {X-Key: SEKRET-header}, retry_period: 50ms}
      - kafka: {seed_brokers: ["ADDRESS"], topics: [t], consumer_group: g, sasl: {mechanism: PLAIN, username: u, password: SEKRET-sasl}}
pipeline:
  processors:
    - obfuscate: {fields: [a], method: sha512, salt: SEKRET-salt}
    - hashed: {pepper: SEKRET-template}
    - switch:
        - check: "false"
          processors:
            - schema_decode: {registry: {url: "http://ADDRESS", username: u, password: SEKRET-registry}}
            - schema_decode: {registry: {url: "http://ADDRESS", bearer_token: SEKRET-bearer}}
            - schema_decode: {registry: {url: "http://ADDRESS", user_info: "u:SEKRET-info"}}
output:
  fallback:
    - reject_errored: {http_client: {url: "http://ADDRESS/?token=SEKRET-out", retries: 0, basic_auth: {enabled: true, username: u, password: SEKRET-basic}}}
    - kafka: {seed_brokers: ["ADDRESS"], topic: t, sasl: {mechanism: OAUTHBEARER, token: SEKRET-token}}
    - ems: {endpoint: "http://ADDRESS/items", table: t, authorization: AppKey SEKRET-ems, proxy: {host: 127.0.0.1, port: PORT, username: u, password: SEKRET-proxy}}
`

func TestNoRouteAndNoLogLineShowsASecret(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress(t)
	config := strings.NewReplacer("ADDRESS", address, "PORT", address[strings.IndexByte(address, ':')+1:]).Replace(everySecret)
	dir := folderOf(t, map[string]string{
		"FROM_FILE": "SEKRET-from-file\n", "p.yaml": config,
		"t.yaml": "name: hashed\ntype: processor\nfields: [{name: pepper, type: string}]\nmapping: 'root.obfuscate = {\"fields\": [\"b\"], \"method\": \"sha512\", \"salt\": this.pepper}'",
	})
	for _, args := range [][]string{{"run", "p.yaml"}, {"streams", "p.yaml"}, {"streams", "--watcher", "p.yaml"}} {
		s := serve(t, dir, args[0], append([]string{"-t", "t.yaml"}, args[1:]...)...)
		s.WaitFor("key=SECRET_SCRUBBED")
		if args[0] == "run" {
			assert.Contains(t, s.call(http.MethodGet, "/debug/config/yaml", "", http.StatusOK), "pepper: SECRET_SCRUBBED")
		} else {
			s.call(http.MethodPost, "/streams/posted", config, http.StatusOK)
			assert.Equal(t, s.config("p"), s.config("posted"))
			assert.Len(t, regexp.MustCompile("SECRET_SCRUBBED").FindAllString(s.config("p"), -1), strings.Count(config, "SEKRET")+2)
			s.call(http.MethodPost, "/streams/bad", "input: {generate: {mapping: root = 1, count: SEKRET}}", http.StatusBadRequest)
		}
		var routes map[string]string
		require.NoError(t, json.Unmarshal([]byte(s.call(http.MethodGet, "/endpoints", "", http.StatusOK)), &routes))
		for route := range routes {
			if !strings.HasSuffix(route, "/profile") && !strings.HasSuffix(route, "/trace") { // these wait
				_, body := s.Get(strings.ReplaceAll(route, "{id}", "p"))
				assert.NotContains(t, body, "SEKRET", route)
			}
		}
		s.Kill()
		assert.NotContains(t, s.Output(), "SEKRET", args)
		assert.Equal(t, len(args) == 3, strings.Contains(s.Output(), "--watcher reloads files without the pipeline checks"))
		assert.NotContains(t, s.Output(), "no authentication")
	}
}

func TestAHiddenValueThatComesBackKeepsItsSecret(t *testing.T) {
	t.Parallel()
	const first, second = `{"obfuscate":{"fields":["a"],"method":"sha512","salt":%s}}`, `{"obfuscate":{"fields":["b"],"method":"sha512","salt":%s}}`
	dir := folderOf(t, map[string]string{"SALT": "SEKRET \"#${x}\\\n"})
	s := serve(t, dir, "streams")
	s.call(http.MethodPost, "/streams/s", `{input: {generate: {count: 1, interval: "", mapping: 'root = {"a":"x","b":"x"}'}}, output: {file: {path: out0}},
pipeline: {processors: [`+fmt.Sprintf(first+","+second, "0123", "${SALT}")+"]}}", http.StatusOK)
	written := func(name string) (text []byte) {
		harness.Until(t, name+" is written", func() bool {
			text, _ = os.ReadFile(filepath.Join(dir, name))
			return strings.HasSuffix(string(text), "\n")
		})
		return text
	}
	want, shown := written("out0"), s.config("s")
	marks := regexp.MustCompile(`"SECRET_SCRUBBED\w*"`).FindAllString(shown, -1)
	require.Len(t, marks, 2)

	s.call(http.MethodPut, "/streams/s", strings.Replace(shown, "out0", "out1", 1), http.StatusOK)
	assert.Equal(t, want, written("out1"))
	s.call(http.MethodPatch, "/streams/s", `{"output":{"file":{"path":"out2"}}}`, http.StatusOK)
	assert.Equal(t, want, written("out2"))
	swapped := fmt.Sprintf(second+","+first, marks[1], marks[0])
	s.call(http.MethodPatch, "/streams/s", `{"output":{"file":{"path":"out3"}},"pipeline":{"processors":[`+swapped+"]}}", http.StatusOK)
	assert.Equal(t, want, written("out3"))
	s.call(http.MethodPost, "/streams", `{"s":`+strings.Replace(shown, "out0", "out4", 1)+"}", http.StatusOK)
	assert.Equal(t, want, written("out4"))

	assert.Contains(t, s.call(http.MethodPost, "/streams/copy", shown, http.StatusBadRequest), "stands for no stored secret")
}

func TestWhatIsPostedIsChecked(t *testing.T) {
	t.Parallel()
	k := kafkatest.StartFake(t)
	k.CreateTopic("t", 1)
	s := serve(t, t.TempDir(), "streams")
	const buffer, guarded = "buffer: {memory: {}}\n", "reject_errored: {drop: {}}"
	good := kafkaInput(k.Address) + "output: {resource: out}\n"
	s.call(http.MethodPost, "/resources/output/out", guarded, http.StatusOK)
	s.call(http.MethodPost, "/streams/s", good, http.StatusOK)
	before := s.config("s")
	for _, c := range []struct{ method, path, body, want string }{
		{http.MethodPost, "/streams/new", good + buffer, "nekton:allow buffer"},
		{http.MethodPost, "/benthos/streams/new?chilled=true", good + buffer, "nekton:allow buffer"},
		{http.MethodPut, "/streams/s", good + buffer, "nekton:allow buffer"},
		{http.MethodPatch, "/streams/s", buffer, "nekton:allow buffer"},
		{http.MethodPost, "/streams", "new:\n  " + strings.ReplaceAll(good+buffer, "\n", "\n  "), "nekton:allow buffer"},
		{http.MethodPut, "/streams/s", good + "output: {drop: {}}", "already set on line 2"},
		{http.MethodPut, "/streams/s", good + "pipeline: {threads: ${NEKTON_TEST_NOTHING}}", "NEKTON_TEST_NOTHING"},
		{http.MethodPost, "/resources/output/out", "drop: {}", "nekton:allow unguarded-output"},
		{http.MethodPost, "/resources/output/out", guarded + "\nprocessors: [obfuscate: {fields: [a]}]", "ignores the processors"},
	} {
		assert.Contains(t, s.call(c.method, c.path, c.body, http.StatusBadRequest), c.want)
	}
	assert.Equal(t, before, s.config("s"))
	s.call(http.MethodGet, "/streams/new", "", http.StatusNotFound)
	s.call(http.MethodPatch, "/streams/new", "{}", http.StatusNotFound)

	s.call(http.MethodPut, "/streams/s", good+buffer+"# nekton:allow buffer", http.StatusOK)
	s.call(http.MethodPatch, "/streams/s", "pipeline: {threads: 1}", http.StatusOK)
}
