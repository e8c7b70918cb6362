package ems

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

const (
	token         = "k3y-t0ken"
	authorization = "AppKey " + token
)

// rig is the output in front of a stand-in.
type rig struct {
	*plugintest.Component
	*standin.Server
	t        *testing.T
	requests atomic.Int64
}

// start runs the output with these fields. The first requests go to the faults.
func start(t *testing.T, fields string, faults ...http.HandlerFunc) *rig {
	r := &rig{Server: standin.New(authorization), t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if n := int(r.requests.Add(1)); n <= len(faults) && faults[n-1] != nil {
			faults[n-1](w, request)
		} else {
			r.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.Component = output(t, server.URL, fields)
	return r
}

func output(t *testing.T, server, fields string) *plugintest.Component {
	return plugintest.Output(t, fmt.Sprintf(`ems: {endpoint: "%s%s", authorization: ' "%s" ', table: "t &ü", %s}`, server, standin.Path, authorization, fields))
}

func messages(payloads ...string) (batch service.MessageBatch) {
	for _, payload := range payloads {
		batch = append(batch, plugintest.Message(payload))
	}
	return batch
}

func (r *rig) send(onError fault.Policy, payloads ...string) []error {
	return r.Write(plugintest.FromKafka(r.t.Context(), onError, messages(payloads...)...)...)
}

func (r *rig) mustSend(payloads ...string) {
	r.t.Helper()
	require.NoError(r.t, errors.Join(r.send(fault.Stop, payloads...)...))
}

func (r *rig) files() (rows [][]standin.Row) {
	for _, upload := range r.Uploads() {
		rows = append(rows, upload.Rows)
	}
	return rows
}

const bare = "embed_kafka_metadata: false"

func TestTheRequest(t *testing.T) {
	r := start(t, `primary_keys: ["id, kafkaPartition"], connection_id: c/1, client_id: me, fallback_varchar_length: 65000`)
	row := func(offset string) *service.Message {
		return plugintest.Message(`{"z":"x","id":`+offset+`}`, record.MetaTopic, "t", record.MetaPartition, "1", record.MetaOffset, offset)
	}
	timed := row("101")
	timed.MetaSetMut(record.MetaTimestamp, int64(1234))
	require.NoError(t, errors.Join(r.Write(row("100"), row("100"), timed)...))

	upload := r.Uploads()[0]
	assert.Equal(t, url.Values{
		"targetName": {"t &ü"}, "connectionId": {"c/1"}, "clientId": {"me"}, "fallbackVarcharLength": {"65000"},
		"primaryKeys": {"id,kafkaPartition"}, "duplicateRemovalOrderColumn": {"__celonis_order"},
	}, upload.Query)
	assert.Equal(t, fmt.Sprintf("topic-t_partition-1_firstOffset-100_lastOffset-101_bytes-%d_rows-2.parquet", len(upload.File)), upload.FileName)
	assert.Equal(t, "[{z STRING false} {id INT64 false} {kafkaPartition INT32 true} {kafkaOffset INT64 true} {kafkaTimestamp INT64 true} "+
		"{kafkaPartitionOffset STRING true} {__celonis_order INT64 true}]", fmt.Sprint(upload.Columns))
	assert.Equal(t, "0", upload.Rows[0]["kafkaTimestamp"])
	assert.Equal(t, standin.Row{
		"z": "x", "id": "101", "kafkaPartition": "1", "kafkaOffset": "101", "kafkaTimestamp": "1234", "kafkaPartitionOffset": "1_101", "__celonis_order": "101",
	}, upload.Rows[2])
}

func TestTheOrderColumn(t *testing.T) {
	for fields, want := range map[string]struct {
		parameter string
		rows      []standin.Row
	}{
		"order_field: v":                     {"", []standin.Row{{"id": "1", "v": "10"}, {"id": "1", "v": "9"}}},
		"primary_keys: [id]":                 {"__celonis_order", []standin.Row{{"id": "1", "v": "9", "__celonis_order": "1"}}},
		"primary_keys: [id], order_field: v": {"v", []standin.Row{{"id": "1", "v": "10"}}},
		"primary_keys: [id], order_field: V": {"V", []standin.Row{{"id": "1", "v": "9"}}},
	} {
		r := start(t, bare+", "+fields)
		r.mustSend(`{"id":1,"v":10}`, `{"id":1,"v":9}`)
		_, rows := r.Table("t &ü")
		assert.Equal(t, want.rows, rows, fields)
		assert.Equal(t, want.parameter, r.Uploads()[0].Query.Get("duplicateRemovalOrderColumn"), fields)
		assert.Regexp(t, "^nekton", r.Uploads()[0].Query.Get("clientId"))
		assert.Equal(t, want.parameter == "V", strings.Contains(r.Log.String(), "order_field"), fields)
	}
}

func TestLaterRowsWinBehindOtherInputs(t *testing.T) {
	r := start(t, "primary_keys: [id]")
	require.NoError(t, errors.Join(r.Write(messages(`{"id":1}`, `{"id":1}`)...)...))
	rows := r.files()[0]
	assert.Less(t, rows[0][orderColumn], rows[1][orderColumn])
}

func TestColumnsEvolve(t *testing.T) {
	r := start(t, bare)
	r.mustSend(`{"a":1}`, `{"a":2}`, `{"b":1,"a":3}`, `{"a":4}`)
	r.mustSend(`{"b":5}`)
	assert.Equal(t, [][]standin.Row{{{"a": "1"}, {"a": "2"}, {"a": "3", "b": "1"}, {"a": "4"}}, {{"b": "5"}}}, r.files())
	assert.Equal(t, "[{a INT64 false} {b INT64 false}]", fmt.Sprint(r.Uploads()[1].Columns))

	r.mustSend(`{"a":6}`, `{"c":7}`)
	assert.Equal(t, []standin.Row{{"a": "6"}, {"c": "7"}}, r.files()[2])
	assert.Equal(t, "[{a INT64 false} {b INT64 false} {c INT64 false}]", fmt.Sprint(r.Uploads()[2].Columns))
}

func TestAChangedTypeStartsAfresh(t *testing.T) {
	var columns []standin.Column
	r := start(t, bare, nil, func(_ http.ResponseWriter, request *http.Request) {
		emptyPool := standin.New(authorization)
		emptyPool.ServeHTTP(httptest.NewRecorder(), request)
		columns = emptyPool.Uploads()[0].Columns
	})
	r.mustSend(`{"a":1,"b":1}`, `{"a":"x"}`)
	assert.Equal(t, []standin.Column{{Name: "a", Type: "STRING"}}, columns)
	assert.Contains(t, r.Log.String(), "changes type from INT64 to STRING")
	assert.ErrorContains(t, r.send(fault.Stop, `{"a":"y"}`)[0], "column a cannot change from INT64 to STRING", "the stand-in refuses it")
}

func TestMixedNumbers(t *testing.T) {
	r := start(t, bare)
	r.mustSend(`{"n":1.5}`, `{"n":2}`)
	assert.Equal(t, [][]standin.Row{{{"n": "1.5"}, {"n": "2"}}}, r.files())
	assert.Equal(t, "DOUBLE", r.Uploads()[0].Columns[0].Type)

	r = start(t, bare)
	failures := r.send(fault.DeadLetter, `{"n":2}`, `{"n":1.5}`, `{"n":3}`)
	assert.Equal(t, fault.KindBad, fault.KindOf(failures[1]))
	assert.ErrorContains(t, failures[1], `column #1 has a type conflict`)
	assert.Equal(t, [][]standin.Row{{{"n": "2"}, {"n": "3"}}}, r.files())
}

func TestInvalidRowsLeaveNoTrace(t *testing.T) {
	for payload, cause := range map[string]string{
		`{"id":1,"1x":1}`:              `column #2 starts with a digit`,
		`{"id":1,"kafkaOffset":1}`:     `column "kafkaOffset" is one that this output adds`,
		`{"id":1,"__celonis_order":1}`: `column "__celonis_order" is one that this output adds`,
		`{"id":1,"":1}`:                "empty name",
		`{"ID":1,"name":"x"}`:          `primary key "id" is missing (columns: ID and 1 more); names are case-sensitive`,
		`{"id":{"a":1}}`:               `primary key "id" is nested`,
		`{"id":1,"l":[1,"x"]}`:         "within one record",
		`"text"`:                       "expected an object",
	} {
		r := start(t, "primary_keys: [id]")
		failures := r.send(fault.Skip, payload, `{"id":2}`, payload, `{"id":3}`)
		assert.ErrorContains(t, failures[0], cause)
		assert.Equal(t, fault.KindBad, fault.KindOf(failures[2]), payload)
		require.Len(t, r.Uploads(), 1, payload)
		assert.Len(t, r.Uploads()[0].Rows, 2, payload)
		assert.Len(t, r.Uploads()[0].Columns, 6, payload)
	}
}

func TestNullPrimaryKeys(t *testing.T) {
	payloads := []string{`{"id":1}`, `{"id":null}`}
	assert.ErrorContains(t, start(t, "primary_keys: [id]").send(fault.Skip, payloads...)[1], `primary key "id" is null`)

	r := start(t, bare+", primary_keys: [id], allow_null_primary_keys: true")
	r.mustSend(payloads...)
	assert.Equal(t, standin.Row{orderColumn: "1"}, r.files()[0][1])
}

func TestARecordOfOnlyNullsIsARow(t *testing.T) {
	r := start(t, "")
	r.mustSend(`{"a":null}`, `{}`, `{"a":1}`)
	require.Len(t, r.files(), 1)
	assert.Len(t, r.files()[0], 3)
	assert.Equal(t, "0_1", r.files()[0][1]["kafkaPartitionOffset"])
	assert.Equal(t, "1", r.files()[0][2]["a"])

	assert.ErrorContains(t, start(t, bare).send(fault.Skip, `{"a":null}`)[0], "no columns")
}

func TestNothingToUpload(t *testing.T) {
	r := start(t, "")
	require.NoError(t, errors.Join(r.Write(plugintest.Tombstone(), plugintest.Tombstone())...))
	assert.Zero(t, r.requests.Load())
}

func TestTypeOptions(t *testing.T) {
	const (
		declared = `{"type":"record","fields":[{"field":"ts","type":"timestamp_micros"},{"field":"t","type":"time_micros"},
			{"field":"d","type":"decimal","precision":5,"scale":2},{"field":"s","type":"string","optional":true,"default":"x"}]}`
		payload = `{"ts":"1969-12-31T23:59:59.999999Z","t":"00:00:01.000999","d":-1.5,"s":null}`
	)
	for fields, want := range map[string]string{
		"":                                       "TIMESTAMP(MILLIS)=1969-12-31 23:59:59.999|TIME(MILLIS)=00:00:01.000|DECIMAL(5,2)=-1.50|STRING=",
		"timestamp_precision: MICROS":            "TIMESTAMP(MICROS)=1969-12-31 23:59:59.999999|TIME(MICROS)=00:00:01.000999|DECIMAL(5,2)=-1.50|STRING=",
		"compat: true, decimals_to_double: true": "INT64=-1|INT64=1000999|DOUBLE=-1.5|STRING=x",
	} {
		r := start(t, bare+", "+fields)
		require.NoError(t, r.Write(plugintest.Message(payload, record.MetaSchema, declared))[0])
		var got []string
		for _, column := range r.Uploads()[0].Columns {
			got = append(got, column.Type+"="+r.files()[0][0][column.Name])
		}
		assert.Equal(t, want, strings.Join(got, "|"))
		assert.Equal(t, strings.Contains(want, "DECIMAL"), strings.Contains(r.Log.String(), "decimals_to_double"))
	}
}

func TestDebeziumsAndProtobufsTypes(t *testing.T) {
	const instant, compat = `"1970-01-01T00:00:01.123456789Z"`, "compat: true"
	for _, c := range []struct{ kind, name, value, fields, want string }{
		{"date", "io.debezium.time.Date", `"1970-01-03"`, "", "DATE=1970-01-03"},
		{"date", "io.debezium.time.Date", `"1970-01-03"`, compat, "INT32=2"},
		{"date", "org.apache.kafka.connect.data.Date", `"1970-01-03"`, compat, "DATE=1970-01-03"},
		{"time_millis", "io.debezium.time.Time", `"00:00:01"`, compat, "INT32=1000"},
		{"time_millis", "io.debezium.time.Time", `-1000`, compat, "INT32=-1000"},
		{"time_micros", "io.debezium.time.NanoTime", `"00:00:01.123456789"`, compat, "INT64=1123456789"},
		{"timestamp_millis", "io.debezium.time.Timestamp", instant, compat, "INT64=1123"},
		{"timestamp_nanos", "io.debezium.time.NanoTimestamp", instant, compat, "INT64=1123456789"},
		{"timestamp_nanos", "", instant, compat, "TIMESTAMP(MILLIS)=1970-01-01 00:00:01.123"},
		{"timestamp_micros", "io.debezium.time.ZonedTimestamp", `"infinity"`, compat, "STRING=infinity"},
		{"timestamp_micros", "io.debezium.time.ZonedTimestamp", instant, "", "TIMESTAMP(MILLIS)=1970-01-01 00:00:01.123"},
		{"any", "io.debezium.data.VariableScaleDecimal", `12345678901234567890.10`, "", "STRING=12345678901234567890.10"},
		{"any", "io.debezium.data.VariableScaleDecimal", `2`, "decimals_to_double: true", "DOUBLE=2"},
	} {
		r := start(t, bare+", "+c.fields)
		declared := fmt.Sprintf(`{"type":"record","fields":[{"field":"v","type":%q,"name":%q}]}`, c.kind, c.name)
		require.NoError(t, r.Write(plugintest.Message(`{"v":`+c.value+`}`, record.MetaSchema, declared))[0], c)
		assert.Equal(t, c.want, r.Uploads()[0].Columns[0].Type+"="+r.files()[0][0]["v"], c)
	}
}

func TestAStringThatNoVarcharHoldsIsReported(t *testing.T) {
	r := start(t, "", nil, answer(http.StatusOK, "{}"))
	r.mustSend(`{"a":"` + strings.Repeat("x", maxVarcharLength) + `"}`)
	assert.NotContains(t, r.Log.String(), "VARCHAR")
	r.mustSend(`{"a":"` + strings.Repeat("é", maxVarcharLength/2+1) + `"}`)
	assert.Contains(t, r.Log.String(), "more than 65000 bytes")
}

func TestALargeBatchIsCutBySize(t *testing.T) {
	const rows, limit = 20_000, 100_000
	payloads := make([]string, rows)
	for i := range payloads {
		payloads[i] = fmt.Sprintf(`{"i":%d,"s":"%x"}`, i, i*2654435761)
	}
	r := start(t, fmt.Sprintf("max_file_bytes: %d, row_group_bytes: 100000", limit))
	r.mustSend(payloads...)

	next := 0
	for _, upload := range r.Uploads() {
		require.LessOrEqual(t, len(upload.File), limit)
		require.Contains(t, upload.FileName, fmt.Sprintf("firstOffset-%d_lastOffset-%d_", next, next+len(upload.Rows)-1))
		for _, row := range upload.Rows {
			require.Equal(t, strconv.Itoa(next), row["i"])
			next++
		}
	}
	assert.Equal(t, rows, next)
	first, err := parquet.OpenFile(bytes.NewReader(r.Uploads()[0].File), int64(len(r.Uploads()[0].File)))
	require.NoError(t, err)
	assert.Greater(t, len(first.RowGroups()), 1)
}

func filesUnder(t *testing.T, dir string) (names []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, path)
		}
		return err
	}))
	return names
}

func TestStorage(t *testing.T) {
	for fields, want := range map[string][]string{
		"":                                  nil,
		"in_memory: true, keep_files: true": nil,
		"keep_files: true":                  {"new/under_test/.._.._x__/3/7-2.parquet", "new/under_test/.._.._x__/3/7.parquet"},
	} {
		dir := t.TempDir()
		r := start(t, fmt.Sprintf("tmp_dir: %q, %s", filepath.Join(dir, "new"), fields))
		for range 2 {
			require.NoError(t, r.Write(plugintest.Message(`{"a":1}`, record.MetaTopic, "../../x\"\n", record.MetaPartition, "3", record.MetaOffset, "7"))[0])
		}
		require.Equal(t, want, filesUnder(t, dir), fields)
		for _, name := range want {
			kept, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			assert.Equal(t, r.Uploads()[0].File, kept)
		}
	}
}

func TestConfigurations(t *testing.T) {
	lint := func(change string) ([]string, error) {
		fields := map[string]string{"endpoint": "https://127.0.0.1/items", "authorization": authorization, "table": "t"}
		for line := range strings.SplitSeq(change, "; ") {
			name, value, _ := strings.Cut(line, ": ")
			fields[name] = value
		}
		var yaml strings.Builder
		for name, value := range fields {
			fmt.Fprintf(&yaml, "%s: %s\n", name, value)
		}
		return plugintest.Lint(t, "ems", yaml.String())
	}
	for change, want := range map[string]string{
		"endpoint: http://ems.invalid/items":                                  "must use https",
		"endpoint: http://127.0.0.1.invalid/items":                            "must use https",
		"endpoint: http://localhost/; proxy: {host: proxy.invalid, port: 80}": "to the proxy in the clear",
		"endpoint: https://me:" + token + "@ems.invalid/":                     "must not hold credentials",
		"endpoint: ems.invalid":                                               "must be a URL",
		"authorization: " + token:                                             `"AppKey" or "Bearer"`,
		`authorization: "AppKey "`:                                            `"AppKey" or "Bearer"`,
		`authorization: "AppKey ` + token + `\nX: y"`:                         "one line",
		`table: " "`:                               "table: must not be empty",
		"primary_keys: [a.b]":                      "not a column name",
		"primary_keys: [1a]":                       "not a column name",
		"fallback_varchar_length: 0":               "at least 1",
		"fallback_varchar_length: 65001":           "at most 65000",
		"max_file_bytes: 0":                        "at least 1024",
		"max_retries: 0":                           "at least 1",
		"timeout: 0s":                              "at least 1ms",
		"error_policy: ignore":                     "error_policy",
		"proxy: {host: proxy.invalid}":             "proxy.port: is required",
		"proxy: {port: 80}":                        "proxy.host: is required",
		"proxy: {host: 'http://p', port: 80}":      "just a name",
		"proxy: {type: SOCK, host: p, port: 80}":   "proxy.type",
		"proxy: {host: p, port: 80, username: me}": "needed together",
	} {
		_, err := lint(change)
		if assert.ErrorContains(t, err, want, change) {
			assert.NotContains(t, err.Error(), token)
		}
	}

	warnings, err := lint("error_policy: CONTINUE; endpoint: 'http://[::1]:1/'")
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "loses data")
}
