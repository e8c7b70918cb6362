package operate

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	ablystandin "github.com/nekton/nekton/internal/client/ably/standin"
	emsstandin "github.com/nekton/nekton/internal/client/ems/standin"
	hbasestandin "github.com/nekton/nekton/internal/client/hbase/standin"
	registrystandin "github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// allowOnlyReads fails the test if, from now on, the broker is asked anything
// that could change it.
func allowOnlyReads(t *testing.T, k kafkatest.Fake) {
	reads := []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.FindCoordinator, kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe, kmsg.DescribeConfigs,
		kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.OffsetForLeaderEpoch, kmsg.Fetch,
		kmsg.GetTelemetrySubscriptions, kmsg.PushTelemetry} // these two come from the test's own client
	var mu sync.Mutex
	var others []string
	k.Server.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		metadata, ok := request.(*kmsg.MetadataRequest)
		if key := kmsg.Key(request.Key()); !slices.Contains(reads, key) || ok && metadata.AllowAutoTopicCreation {
			mu.Lock()
			defer mu.Unlock()
			others = append(others, key.Name())
		}
		return nil, nil, false
	})
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		assert.Empty(t, others)
	})
}

// counted serves handler, and counts its requests.
func counted(t *testing.T, handler http.Handler) (server *httptest.Server, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server, requests
}

func TestCheckShowsRecordsAndOnlyReads(t *testing.T) {
	j, k := newJob(t, 2)
	j.input = "on_error: dead_letter, dead_letter_topic: dead"
	j.processors = "qlik_extract_new_record_state: {add_headers: [operation]}"
	j.kafka.Produce("source",
		&kgo.Record{Value: []byte(event(0)), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("t1")}}},
		&kgo.Record{Value: []byte(`{"data":{"n":1},"headers":{"operation":"DELETE"}}`)},
		&kgo.Record{Value: []byte("broken")},
		&kgo.Record{Key: []byte("k"), Value: []byte(event(7)), Partition: 1})
	allowOnlyReads(t, k)

	output := j.expect(0, "check",
		"every broker answers", "2 partitions to read, in source", `group "movers" has 0 members and a lag of 4`,
		`dead letters: topic "dead" does not exist`, `topic "sink" exists`,
		"partition 0, offset 0 before key (null) header trace=t1 value "+event(0)+" after to kafka: topic sink key (null) header trace=t1 header __operation=INSERT value "+row(0),
		"header __operation=DELETE value (null)",
		"partition 1, offset 0 before key k",
		"0 failures and 1 warning")
	assert.NotContains(t, output, "broken")
	j.expect(1, "check --records 10", "value broken FAILED qlik_extract_new_record_state: invalid JSON", "(a bad record: dead_letter)", row(7), "1 failure")
	assert.NotContains(t, j.expect(0, "check -n 0", "none was read"), "Record:")
}

func TestCheckAgreesWithARunAndDoesNotDisturbIt(t *testing.T) {
	j, _ := newJob(t, 1)
	j.processors = `mapping: 'root = [@.key_values().sort_by(e -> e.key).map_each(e -> [e.key, e.value, e.value.type()]), content().string(), "${NOTE}"]'`
	j.env = []string{"NOTE=${HOME}"}
	j.kafka.ProduceValues("source", "old", "older")
	j.kafka.Produce("source", &kgo.Record{Key: []byte("k"), Value: []byte("v"), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("1")}}}, &kgo.Record{}, &kgo.Record{Value: []byte{}})
	p := j.start()
	j.kafka.WaitForGroup(group, "source")

	written := kafkatest.Values(j.kafka.Records("sink"))
	require.Contains(t, written[2], "${HOME}")
	assert.NotContains(t, j.expect(0, "check", append(written[2:], "has 1 member and a lag of 0")...), "older")
	assert.Equal(t, 1, strings.Count(p.Output(), "Assigned partitions"))
	assert.Equal(t, 5, j.kafka.Count("sink"))
}

func TestCheckFollowsRoutesAndResources(t *testing.T) {
	j, k := newJob(t, 1)
	j.kafka.ProduceValues("source", row(0), row(1), row(2), row(3))
	j.processors = "resource: tag, {mapping: 'root = if !errored() && this.n == 2 { deleted() }'}"
	j.output = fmt.Sprintf(`{switch: {strict_mode: true, cases: [{check: this.n == 0, output: {resource: archive}}, {check: this.n == 1, output: %s}]}}`, j.kafkaOutput("odd.${! this.n }"))
	j.top = "processor_resources: [{label: tag, mutation: 'root.steps = this.steps + \" pipeline\"'}]\n"
	resources := harness.WriteFile(t, "r.yaml", fmt.Sprintf(`
output_resources:
  - label: archive
    kafka: {seed_brokers: [%q], topic: sink}
    processors:
      - mutation: |
          root.steps = this.steps + " output"
`, j.kafka.Address))
	allowOnlyReads(t, k)
	expect(t, harness.Run(t, nil, "check", "-n", "4", "-r", resources, j.file(), "--set", `input.processors.0.mutation=root.steps = "input"`), 1,
		`to kafka: topic sink key (null) value {"n":0,"steps":"input pipeline output"}`,
		"to kafka: topic odd.1", `topic "odd.1" does not exist`, "the topics that other records would go to",
		row(2)+" after nothing: the record is dropped",
		row(3)+" FAILED no switch output conditions were met", "1 failure")
}

func TestCheckRunsNothingWithSideEffects(t *testing.T) {
	j, k := newJob(t, 1)
	j.kafka.ProduceValues("source", event(0))
	allowOnlyReads(t, k)
	server, requests := counted(t, http.NotFoundHandler())
	server.Start()
	dir := t.TempDir()
	post, touch := fmt.Sprintf("http: {url: %q}", server.URL), fmt.Sprintf("[%q]", filepath.Join(dir, "touched"))
	template := harness.WriteFile(t, "t.yaml", fmt.Sprintf("name: notify\ntype: processor\nmapping: root.http.url = %q", server.URL))
	j.top = fmt.Sprintf("cache_resources: [{label: disk, file: {directory: %q}}, {label: both, multilevel: [ram, disk]}, {label: ram, memory: {}}]\n"+
		"processor_resources: [{label: shared, %s}]", dir, post)

	for processor, name := range map[string]string{
		post:               "http",
		"resource: shared": "http",
		"branch: {processors: [try: [" + post + "]]}":                                                      "http",
		"workflow: {branches: {a: {processors: [" + post + "]}}}":                                          "http",
		"connect_when: {predicate: {type: record_is_tombstone}, negate: true, processors: [" + post + "]}": "http",
		"command: {name: touch, args_mapping: 'root = " + touch + "'}":                                     "command",
		"subprocess: {name: touch, args: " + touch + "}":                                                   "subprocess",
		"cache: {resource: disk, operator: set, key: k, value: v}":                                         "cache",
		"dedupe: {cache: both, key: k}":                                                                    "dedupe",
		"cached: {cache: disk, key: k, processors: [noop: {}]}":                                            "cached",
		"crash: stop": "crash",
		"notify: {}":  "notify",
	} {
		j.processors = unwrap + ", {dedupe: {cache: ram, key: k}}, {" + processor + "}"
		output := j.expect(0, "check -t "+template, "then at "+name+" at p.yaml", "which is not run key (null) value "+row(0), "may have effects outside nekton")
		assert.NotContains(t, output, " after ", processor)
	}

	// Where a step cannot be replaced, the pipeline is not built at all.
	j.processors = "workflow: {branches: {a.b: {processors: [" + post + "]}}}"
	j.expect(1, "check", "FAILED")

	j.processors = unwrap
	j.output = fmt.Sprintf("{reject_errored: {broker: {outputs: [{http_client: {url: %q}}, {file: {path: %q}}, {cache: {target: disk, key: k}}]}}}", server.URL, filepath.Join(dir, "out"))
	j.expect(0, "check", "after to http_client", "after to file", "file at p.yaml:3: the output, which has no way to be tried")

	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, files)
	assert.Zero(t, requests.Load())
}

func TestCheckRegistersNoSchema(t *testing.T) {
	j, _ := newJob(t, 1)
	server, err := registrystandin.Start(registrystandin.Options{Authorization: "Bearer t0ken"})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	id, err := server.Register("source-value", registrystandin.Schema{Text: `{"type":"record","name":"R","fields":[{"name":"n","type":"long"}]}`})
	require.NoError(t, err)
	_, err = server.Register("strict", registrystandin.Schema{Text: `"string"`})
	require.NoError(t, err)
	j.kafka.Produce("source", &kgo.Record{Value: registrystandin.Frame(id, []byte{14})})
	with := func(token, subject string) {
		connection := fmt.Sprintf("registry: {url: %q, bearer_token: %s}", server.URL, token)
		j.processors = fmt.Sprintf("{schema_decode: {%s}}, {try: [schema_encode: {%[1]s, subject: %s}]}", connection, subject)
	}

	with("t0ken", "fresh")
	j.expect(0, "check", "schema_decode at p.yaml:2: the registry answers", `value "\x00\x00\x00\x00\x01\x0e"`, "value 6 bytes that encode "+row(7), `register a new schema under subject "fresh"`)
	assert.Empty(t, server.Versions("fresh"))
	p := j.start()
	j.kafka.WaitForGroup(group, "source")
	require.Zero(t, p.Stop())
	assert.NotContains(t, j.expect(0, "check", row(7)), "register a new schema")

	with("t0ken", "strict")
	j.expect(1, "check", "the registry would refuse it as incompatible")
	assert.Len(t, server.Versions("strict"), 1)

	with("wr0ng", "fresh")
	assert.NotContains(t, j.expect(1, "check", "refused the credentials", "a processor is not ready", `topic "sink" exists`), "wr0ng")
	server.SetDown(true)
	j.expect(1, "check", "FAILED schema_decode")
}

func TestCheckUploadsNothingToEMS(t *testing.T) {
	j, _ := newJob(t, 1)
	j.kafka.Produce("source", &kgo.Record{Value: []byte(`{"id":1,"address":{"city":"Graz"}}`)}, &kgo.Record{})
	server, requests := counted(t, emsstandin.New("AppKey k3y"))
	server.StartTLS()
	ca := harness.WriteFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	dir := filepath.Join(t.TempDir(), "spool")
	with := func(fields string) {
		j.output = fmt.Sprintf("{ems: {endpoint: %q, authorization: AppKey k3y, table: orders, keep_files: true, %s}}", server.URL+emsstandin.Path, fields)
	}
	trusting := fmt.Sprintf("tls: {root_cas_file: %q}, ", ca)

	with(trusting + "primary_keys: [id], tmp_dir: " + dir)
	j.expect(0, "check", "to ems: table orders, columns id, address", `warning Column "address" is nested`, "nowhere, since EMS cannot delete",
		"accepts a connection", "files can be built in", "the key, the data pool")
	assert.NoDirExists(t, dir)
	with(trusting + "primary_keys: [ID], tmp_dir: " + ca)
	j.expect(1, "check", `ems: primary key "ID" is missing`, "is not a folder", "2 failures")
	with("")
	j.expect(1, "check", "cannot trust")
	server.Close()
	j.expect(1, "check", "no answer from")
	assert.Zero(t, requests.Load())
}

func TestCheckPublishesNothingToAbly(t *testing.T) {
	j, _ := newJob(t, 1)
	j.kafka.ProduceValues("source", `{"team":"t7"}`, `{}`)
	server, err := ablystandin.Start(ablystandin.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	with := func(url string) {
		j.output = fmt.Sprintf(`{ably: {url: %q, key: %q, channel: "chat-#{value.team}", message_name: "#{topic}", on_failed_mapping: skip}}`, url, ablystandin.Key)
	}

	with(server.URL)
	j.expect(0, "check -n 1", "to ably: channel chat-t7, name source", "Ably answers", "only a publish would show")
	j.expect(1, "check", "value {} FAILED ably:", "(a bad record: skip)")
	assert.Zero(t, server.Stats().Requests)

	other, _ := counted(t, http.NotFoundHandler())
	other.Start()
	with(other.URL)
	j.expect(1, "check -n 0", "status 404 and not as Ably does")
	other.Close()
	j.expect(1, "check -n 0", "cannot reach Ably")
}

func TestCheckWritesNothingToHBase(t *testing.T) {
	j, _ := newJob(t, 1)
	j.kafka.ProduceValues("source", event(7), `{"data":{"n":8},"headers":{"operation":"DELETE"}}`)
	cluster, err := hbasestandin.Start(hbasestandin.Options{})
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	j.processors = "cdc_normalize: {format: qlik, table: orders, primary_keys: [n]}"
	j.output = fmt.Sprintf("{hbase: {zookeeper_quorum: [%q]}}", cluster.ZooKeeper)

	j.expect(0, "check", `to hbase: table orders, put row "7"`, `delete row "8"`, "the cluster answers", "the permission to create table orders")
	j.expect(1, "check -s output.hbase.create_missing_tables=false", "table orders does not exist")
	assert.Empty(t, cluster.Tables())
	cluster.CreateTable("orders", "cdc")
	j.expect(0, "check", "table orders exists", "the permission to create table nekton_clock")
	cluster.Restrict("orders", hbasestandin.Restrictions{Disabled: true})
	j.expect(1, "check", "table orders: the table is disabled")
	cluster.Restrict("orders", hbasestandin.Restrictions{OverSpaceQuota: true})
	j.expect(1, "check", "table orders: over quota")
	cluster.Restrict("orders", hbasestandin.Restrictions{WriteOnly: true})
	j.expect(1, "check -s output.hbase.column_family=other", "lacks the column family")
	cluster.SetFaults(hbasestandin.Faults{Call: func(_ int, method string) hbasestandin.Fault {
		return map[string]hbasestandin.Fault{"Get": "RpcThrottling"}[method]
	}})
	j.expect(0, "check", "over quota; a throttle")
	assert.Empty(t, cluster.Puts())
	j.expect(1, "check --timeout 5s -s output.hbase.zookeeper_quorum.0="+harness.FreeAddress(t), "FAILED hbase at p.yaml:3")
}

func TestCheckTriesRules(t *testing.T) {
	j, _ := newJob(t, 1)
	j.kafka.ProduceValues("source", row(7))
	rules := harness.WriteFile(t, "rules.json", `[{"query":"n:[1 TO 9]","template":{"small":"{{n}}"}},{"query":"*:*","template":{"any":true}}]`)
	server, _ := counted(t, http.FileServer(http.Dir(filepath.Dir(rules))))
	server.Start()

	j.processors = fmt.Sprintf("rules_transform: {url: %q}", server.URL+"/rules.json")
	j.expect(0, "check", "compile (2 in all)", `{"small":7}`, `{"any":true}`)
	require.NoError(t, os.WriteFile(rules, []byte(`[{"query":"n:[1 TO","template":{}}]`), 0o600))
	j.expect(1, "check", "FAILED rules_transform at p.yaml:2: the rules from")
	j.processors = "rules_transform: {file: absent.json}"
	j.expect(1, "check", "loading rules from absent.json")
}

func TestCheckNamesEachFault(t *testing.T) {
	j, _ := newJob(t, 1)
	j.kafka.ProduceValues("source", row(0))
	const kafka = "check --set input.kafka."
	j.expect(1, kafka+"topics.0=absent", `topic "absent" does not exist`)
	j.expect(1, kafka+"topics.-=absent", `topic "absent" does not exist`, "value "+row(0))
	j.expect(1, kafka+"start_offset=committed", "no offset for 1 partition")
	j.expect(1, kafka+"seed_brokers.0="+harness.FreeAddress(t), "cannot reach Kafka", `topic "sink" exists`)
	j.expect(1, "check --set output.kafka.seed_brokers.0="+harness.FreeAddress(t), "FAILED kafka at p.yaml:3: cannot reach Kafka")
	j.expect(1, kafka+"colour=red", "field colour not recognised")
	j.expect(1, "check --records -1", "from 0 to")

	for processors, want := range map[string]string{
		"flatten: {colour: red}":                              "p.yaml(2,",
		"archive: {format: lines}":                            "refused: archive",
		`mapping: 'root = "${UNSET_IN_THIS_TEST}"'`:           "UNSET_IN_THIS_TEST",
		`mapping: 'root = throw("no good")'`:                  "no good",
		"resource: absent":                                    "the pipeline cannot start",
		`retry: {processors: [mapping: 'root = throw("x")']}`: "still in the pipeline after 5s",
	} {
		j.processors = processors
		timeout := ""
		if strings.HasPrefix(processors, "retry") {
			timeout = " --timeout 5s"
		}
		j.expect(1, "check"+timeout, want)
	}
}

func TestCheckTriesTheAdvertisedAddress(t *testing.T) {
	j, k := newJob(t, 1)
	nobody := netip.MustParseAddrPort(harness.FreeAddress(t))
	cluster, err := kmsg.NewPtrMetadataRequest().RequestWith(context.Background(), k.Client())
	require.NoError(t, err)
	k.Server.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		k.Server.KeepControl()
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.Brokers = []kmsg.MetadataResponseBroker{cluster.Brokers[0], {NodeID: 9, Host: "127.0.0.1", Port: int32(nobody.Port())}}
		return response, nil, true
	})
	j.expect(1, "check", "broker 9 does not answer at 127.0.0.1:")
}

func TestAPipelineSavedOnWindows(t *testing.T) {
	j, _ := newJob(t, 1)
	j.kafka.ProduceValues("source", event(0))
	j.input, j.processors = "on_error: STOP, start_offset: Earliest", unwrap
	text, err := os.ReadFile(j.file())
	require.NoError(t, err)
	pipeline := harness.WriteFile(t, "my pipeline.yaml", "\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n"))
	expect(t, harness.Run(t, nil, "check", pipeline), 0, "value "+row(0))
	expect(t, harness.Run(t, nil, "offsets", pipeline, "PEEK"), 0, "value "+event(0))
}

func TestCheckLeavesOtherInputsAlone(t *testing.T) {
	t.Parallel()
	data := harness.WriteFile(t, "data.jsonl", row(0))
	pipeline := harness.WriteFile(t, "p.yaml", fmt.Sprintf("input: {file: {paths: [%q], delete_on_finish: true}}\noutput: {drop: {}}", data))
	expect(t, harness.Run(t, nil, "check", pipeline), 0, "only a kafka input can be read without consuming")
	assert.FileExists(t, data)
}
