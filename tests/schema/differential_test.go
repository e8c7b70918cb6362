//go:build integration

package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

func linesOf(text []byte) []string { return strings.Split(strings.TrimSpace(string(text)), "\n") }

// runLines passes records, one a line, through the built binary.
func runLines(t *testing.T, in []string, processors ...string) []string {
	config := fmt.Sprintf("{http: {enabled: false}, logger: {level: error}, input: {stdin: {scanner: {lines: {max_buffer_size: 10000000}}}},"+
		" pipeline: {threads: 1, processors: [%s, {catch: [{mapping: 'root = error()'}]}]}, output: {stdout: {}}}", strings.Join(processors, ","))
	cmd := harness.Command(t, nil, "run", harness.WriteFile(t, "pipeline.yaml", config))
	cmd.Stdin = strings.NewReader(strings.Join(in, "\n"))
	p := harness.Start(t, cmd)
	require.Zero(t, p.Wait())
	out := linesOf([]byte(p.Stdout.String()))
	require.Len(t, out, len(in))
	return out
}

// tokens leaves out how strings are escaped, and keeps every digit of a number.
func tokens(t *testing.T, text string) (list []string) {
	in := json.NewDecoder(strings.NewReader(text))
	in.UseNumber()
	for {
		token, err := in.Token()
		if errors.Is(err, io.EOF) {
			return list
		}
		require.NoError(t, err)
		list = append(list, fmt.Sprintf("%T %[1]v", token))
	}
}

func TestIntegrationRandomRecordsAgreeWithJsonConverter(t *testing.T) {
	const seed, count = "1", 2000
	libraries := java.Classpath(t, "org.apache.kafka:connect-json:"+kafkatest.Version, "org.apache.kafka:connect-api:"+kafkatest.Version,
		"org.apache.avro:avro:1.12.1")
	lines := linesOf(java.Run(t, java.Compile(t, libraries, "testdata/RandomRecords.java"), nil, "RandomRecords", seed, strconv.Itoa(count)))
	require.Len(t, lines, 2*count)
	var envelopes []string
	for i := range count {
		envelopes = append(envelopes, lines[2*i])
	}

	const decode = "{schema_decode: {format: connect_json, compat: true, replace_null_with_default: true}}"
	const asText = "{json_chunks: {compat: true, chunks: 1, chunk_bytes: 1000000}}"
	for _, steps := range [][]string{{decode, asText}, {decode, "{schema_encode: {format: connect_json}}", decode, asText}} {
		for i, line := range runLines(t, envelopes, steps...) {
			var row map[string]string
			require.NoError(t, json.Unmarshal([]byte(line), &row), "%s\n%s", line, envelopes[i])
			require.Equal(t, tokens(t, lines[2*i+1]), tokens(t, row["payload_chunk1"]), envelopes[i])
		}
	}
}

func TestIntegrationConfluentsPythonSerializers(t *testing.T) {
	server, err := standin.Start(standin.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	var stderr strings.Builder
	cmd := exec.Command(harness.Python(t, "confluent-kafka[avro,protobuf,json,schemaregistry]==2.16.2"), "testdata/write_records.py", server.URL)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())

	decoded := func(compat bool) []string {
		return runLines(t, linesOf(out), `{mapping: 'root = content().decode("hex")'}`, fmt.Sprintf("{schema_decode: {compat: %t, registry: {url: %q}}}", compat, server.URL))
	}
	assert.Equal(t, []string{
		`{"id":9007199254740993,"at":"1970-01-01T00:00:01.000001Z","counts":{"é":-1}}`,
		`{"id":4,"card":"1234","voucher":null,"labels":{"7":"x"}}`,
		`{"due":"2031-04-09","undeclared":1}`,
	}, decoded(false))
	assert.Equal(t, []string{
		`{"id":{"string":null,"long":9007199254740993},"at":1000001,"counts":{"é":-1}}`,
		`{"target_0":{"card":"1234","voucher":null},"id":4,"labels":{"7":"x"}}`,
		`{"due":"2031-04-09","note":null}`,
	}, decoded(true))
}
