package hbase

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

type rows = map[string]map[string]string

// fixture is a sink and the stand-in that it writes to.
type fixture struct {
	*standin.Cluster
	t    testing.TB
	sink *sink
}

// start takes any more of the output's fields, in flow style.
func start(t testing.TB, options standin.Options, fields string) *fixture {
	cluster, err := standin.Start(options)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	f := &fixture{Cluster: cluster, t: t}
	f.restart(fields)
	return f
}

// restart replaces the sink with one that retries without a pause.
func (f *fixture) restart(fields string) {
	parsed, err := spec().ParseYAML(fmt.Sprintf("{masters: [%q], %s}", f.Master, fields), nil)
	require.NoError(f.t, err)
	conf, res := plugin.NewConfig(parsed), service.MockResources()
	built, err := newSink(conf, res)
	require.NoError(f.t, err)
	require.NoError(f.t, conf.Err())
	f.sink = built.(*sink)
	f.sink.retrier = plugin.NewRetrier(res, plugin.Backoff{})
	f.t.Cleanup(f.sink.client.Close)
}

// write returns the batch's error, or else that of its first bad record.
func (f *fixture) write(records ...string) error {
	var messages service.MessageBatch
	for _, payload := range records {
		messages = append(messages, plugintest.Message(payload))
	}
	batch := plugintest.Batch(messages...)
	err := f.sink.Write(f.t.Context(), batch)
	for i := 0; i < len(records) && err == nil; i++ {
		err = batch.Failure(i)
	}
	return err
}

// avro returns, as a JSON string, a record of columns given as name=type. A type
// is JSON, or the name of a primitive that may be null.
func avro(columns ...string) string {
	var fields []string
	for _, column := range columns {
		name, kind, _ := strings.Cut(column, "=")
		if !strings.ContainsAny(kind, `"`) {
			kind = fmt.Sprintf(`["null",%q]`, kind)
		}
		fields = append(fields, fmt.Sprintf(`{"name":"%s","type":%s}`, name, kind))
	}
	return strconv.Quote(`{"type":"record","name":"columns","fields":[` + strings.Join(fields, ",") + `]}`)
}

// dml is a record for table t.
func dml(op, schema, keys, change string) string {
	return fmt.Sprintf(`{"table":"t","schema":%s,"op_type":%q,"primary_keys":%s,"change":%s}`, schema, op, keys, change)
}

var simple = avro("k=string", "v=string")

func insert(change string) string { return dml("I", simple, `["k"]`, change) }
