package workertest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"

	ems "github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// EMSClass is the connector that nekton and the real Connect of these tests both have.
const EMSClass = "com.celonis.kafka.connect.ems.sink.EmsSinkConnector"

// Key is what a Sink demands at first.
const Key = "AppKey first-key-0001"

// Sink is an EMS endpoint whose key can change and that can go down. It also takes the
// JSON lines that the Java connector sends.
type Sink struct {
	Endpoint string
	Down     atomic.Bool
	key      atomic.Pointer[string]

	mu   sync.Mutex
	rows map[string][]map[string]string // by table, in the order of arrival
}

// StartSink starts one on loopback.
func StartSink(t testing.TB) *Sink {
	s := &Sink{rows: map[string][]map[string]string{}}
	s.SetKey(Key)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch key := *s.key.Load(); {
		case s.Down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Header.Get("Content-Type") == "application/jsonl" && r.Header.Get("Authorization") == key:
			s.takeLines(t, r)
		default:
			strict := ems.New(key)
			strict.ServeHTTP(w, r)
			for _, upload := range strict.Uploads() {
				_, rows, err := ems.ReadFile(upload.File)
				assert.NoError(t, err)
				for _, row := range rows {
					s.add(r, row)
				}
			}
		}
	}))
	t.Cleanup(server.Close)
	s.Endpoint = server.URL + ems.Path
	return s
}

func (s *Sink) takeLines(t testing.TB, r *http.Request) {
	text, _ := io.ReadAll(r.Body) // a part of it is as good as a crash
	for line := range strings.Lines(string(text)) {
		var row map[string]string
		assert.NoError(t, json.Unmarshal([]byte(line), &row))
		s.add(r, row)
	}
}

func (s *Sink) add(r *http.Request, row map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	table := r.URL.Query().Get("targetName")
	s.rows[table] = append(s.rows[table], row)
}

// SetKey refuses any other from now on.
func (s *Sink) SetKey(key string) { s.key.Store(&key) }

// Rows returns what a table has been sent, repeats included.
func (s *Sink) Rows(table string) []map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rows[table])
}

// Column returns one value of each of Rows.
func (s *Sink) Column(table, name string) (values []string) {
	for _, row := range s.Rows(table) {
		values = append(values, row[name])
	}
	return values
}

// Await waits until a table has been sent a row with this "v".
func (s *Sink) Await(t testing.TB, table, value string) {
	t.Helper()
	harness.Until(t, "table "+table+" has "+value, func() bool { return slices.Contains(s.Column(table, "v"), value) })
}

// Connector returns a config that sends a topic of JSON to a table.
func (s *Sink) Connector(topic, table string) Config {
	return Config{
		"connector.class": EMSClass, "topics": topic,
		"key.converter": "org.apache.kafka.connect.storage.StringConverter", "value.converter": "org.apache.kafka.connect.json.JsonConverter",
		"value.converter.schemas.enable": "false",
		"connect.ems.endpoint":           s.Endpoint, "connect.ems.authorization.key": Key, "connect.ems.target.table": table,
		"connect.ems.commit.interval.ms": "20", "connect.ems.inmemfs.enable": "true",
	}
}

// Properties returns a worker's file with the two keys that are required, and more lines.
func Properties(t testing.TB, brokers, group string, lines ...string) string {
	return harness.WriteFile(t, "connect-distributed.properties", "bootstrap.servers="+brokers+"\ngroup.id="+group+"\n"+strings.Join(lines, "\n"))
}

// ConnectClasspath compiles the Java connector, unless that has been done.
func ConnectClasspath(t testing.TB) string {
	t.Helper()
	return java.Compile(t, kafkatest.WorkerClasspath(t), harness.Path("tests/internal/workertest/testdata/EmsSinkConnector.java"))
}

// LaunchConnect starts Kafka Connect in distributed mode, with a connector of EMSClass that writes to a Sink.
func LaunchConnect(t testing.TB, brokers, group string, jvm []string, lines ...string) *Worker {
	t.Helper()
	p := kafkatest.StartDistributed(t, kafkatest.Worker{
		Classpath: ConnectClasspath(t), Sinks: []string{EMSClass}, JVM: jvm,
		Properties: "bootstrap.servers=" + brokers + "\nkey.converter=org.apache.kafka.connect.storage.StringConverter\n" +
			"value.converter=org.apache.kafka.connect.json.JsonConverter\n" + strings.Join(lines, "\n"),
	}, group)
	return Of(t, p, p.HTTP)
}
