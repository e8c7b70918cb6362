//go:build integration

package schema

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/java/date"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// askJava returns the answer of testdata/Interop.java to each request.
func askJava(t *testing.T, requests ...string) []string {
	libraries := java.Classpath(t, "org.apache.kafka:connect-json:"+kafkatest.Version, "org.apache.kafka:connect-api:"+kafkatest.Version,
		"org.apache.avro:avro:1.12.1")
	out := java.Run(t, java.Compile(t, libraries, "testdata/Interop.java"), []byte(strings.Join(requests, "\n")), "Interop")
	answers := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	require.Len(t, answers, len(requests))
	return answers
}

// run passes one record through the built binary.
func run(t *testing.T, in []byte, processors ...string) []byte {
	config := fmt.Sprintf("{http: {enabled: false}, logger: {level: error}, input: {stdin: {scanner: {to_the_end: {}}}}, pipeline: {processors: [%s]},"+
		" output: {reject_errored: {stdout: {codec: append}}}}", strings.Join(processors, ","))
	cmd := harness.Command(t, nil, "run", harness.WriteFile(t, "pipeline.yaml", config))
	cmd.Stdin = bytes.NewReader(in)
	p := harness.Start(t, cmd)
	require.Zero(t, p.Wait())
	return []byte(p.Stdout.String())
}

func TestIntegrationApacheAvro(t *testing.T) {
	file, err := os.ReadFile("testdata/event.avsc")
	require.NoError(t, err)
	var text bytes.Buffer
	require.NoError(t, json.Compact(&text, file))
	server, err := standin.Start(standin.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	id, err := server.Register("events", standin.Schema{Text: text.String()})
	require.NoError(t, err)
	data, err := base64.StdEncoding.DecodeString(askJava(t, "write-avro\t"+text.String())[0])
	require.NoError(t, err)

	event, nines := standin.Frame(id, data), strings.Repeat("9", 38)
	unwrap := fmt.Sprintf("{schema_decode: {registry: {url: %q}}}, {qlik_extract_new_record_state: {}}", server.URL)
	assert.Equal(t, `{"third":0.33,"cent":-0.01,"none":null,"most":`+nines+`,"least":-`+nines+`,"id":9007199254740993,`+
		`"early":"1969-12-31T23:59:59.999999Z","late":"9999-12-31T23:59:59.999999Z","day":"1969-07-20","time":"10:00:00.12",`+
		`"raw":"AP8=","fixed":"Af4=","state":"PAID","counts":{"é":1},"list":{"n":1,"next":{"n":2,"next":null}},"either":7,"reals":[0.1,-1e+300]}`,
		string(run(t, event, unwrap)))

	row := run(t, event, unwrap, fmt.Sprintf("{schema_encode: {subject: rows, registry: {url: %q}}}", server.URL))
	answers := askJava(t,
		"read-avro\t"+server.Versions("rows")[0].Text+"\t"+base64.StdEncoding.EncodeToString(row[5:]),
		"read-connect\t"+string(run(t, event, unwrap, "{schema_encode: {format: connect_json}}")),
		"read-connect\t"+string(run(t, event, unwrap, "{schema_encode: {format: connect_json, time_precision: connect}}")))
	assert.Equal(t, "same", answers[0])
	inConnect := `{third=0.33 cent=-0.01 none=null most=` + nines + ` least=-` + nines + ` id=9007199254740993 early=%s late=%s ` +
		`day=1969-07-20T00:00:00Z time=1970-01-01T10:00:00.120Z raw=AP8= fixed=Af4= state=PAID counts={é=1} list={n=1 next={n=2 next=null}} either=7 reals=[0.1, -1.0E300]}`
	assert.Equal(t, fmt.Sprintf(inConnect, "-1", "253402300799999999"), answers[1])
	assert.Equal(t, fmt.Sprintf(inConnect, "1969-12-31T23:59:59.999Z", "9999-12-31T23:59:59.999Z"), answers[2])
}

func TestIntegrationJsonConverter(t *testing.T) {
	const decode, encode = "{schema_decode: {format: connect_json}}", "{schema_encode: {format: connect_json}}"
	for _, envelope := range askJava(t, "write-connect\tBASE64", "write-connect\tNUMERIC") {
		assert.Equal(t, `{"id":9007199254740993,"total":-0.01,"status":null,"day":"1969-12-31","time":"00:00:00.001","at":"1969-12-31T23:59:59.999Z",`+
			`"ratio":0.1,"raw":"AP8=","counts":{"1":[2]},"inner":{"ok":true}}`, string(run(t, []byte(envelope), decode)))
		assert.Equal(t, []string{"same"}, askJava(t, "compare-connect\t"+string(run(t, []byte(envelope), decode, encode))))
	}
}

func TestIntegrationSimpleDateFormat(t *testing.T) {
	var requests, want []string
	const everyLetter = "G y yy YYYY M MMM LLLL w W D d F E u a H k K h m s SSS z Z X"
	pattern, err := date.Compile(everyLetter)
	require.NoError(t, err)
	for at := time.Date(1995, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() < 2025; at = at.Add(25*time.Hour + 61007*time.Millisecond) {
		requests = append(requests, fmt.Sprintf("format\t%s\t%d", everyLetter, at.UnixMilli()))
		want = append(want, string(pattern.Append(nil, at)))
	}
	pattern, err = date.Compile("yyyy-MM-dd z")
	require.NoError(t, err)
	// All the zone names but ACDT, which Java reads as standard time.
	for zone := range strings.FieldsSeq("UTC GMT EST EDT CST CDT MST MDT PST PDT AKST AKDT HST WET WEST BST CET CEST EET EEST SAST MSK SGT HKT JST KST AWST ACST AEST AEDT NZST NZDT") {
		at, err := pattern.Parse("2024-06-15 " + zone)
		require.NoError(t, err)
		requests = append(requests, "parse\tyyyy-MM-dd z\t2024-06-15 "+zone)
		want = append(want, strconv.FormatInt(at.UnixMilli(), 10))
	}
	for i, answer := range askJava(t, requests...) {
		assert.Equal(t, answer, want[i], requests[i])
	}
}

func TestIntegrationTheRegistryIsAwayForTenSeconds(t *testing.T) {
	alternate(t, 10*time.Second)
}
