package contract

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

func init() {
	insert := func(value string) *service.Message {
		return plugintest.Message(`{"table":"t","schema":"{\"type\":\"record\",\"fields\":[{\"name\":\"n\",\"type\":\"int\"}]}",` +
			`"op_type":"I","primary_keys":["n"],"change":{"n":` + value + `}}`)
	}
	outputCases = append(outputCases, outputCase{
		name:  "hbase",
		start: startHBase,
		good:  func(n int) *service.Message { return insert(strconv.Itoa(n)) },
		bad:   func() *service.Message { return insert(strconv.Quote(secret)) },
	})
}

func startHBase(t *testing.T) server {
	cluster, err := standin.Start(standin.Options{})
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	var down atomic.Bool
	var refused atomic.Int64
	cluster.SetFaults(standin.Faults{Call: func(_ int, method string) standin.Fault {
		if method != "Multi" || !down.Load() {
			return ""
		}
		refused.Add(1)
		return "CallQueueTooBig"
	}})
	return server{
		config: fmt.Sprintf(`{zookeeper_quorum: [%q]}`, cluster.ZooKeeper),
		written: func() (written []int) {
			for _, row := range cluster.Puts() {
				n, err := strconv.Atoi(row)
				require.NoError(t, err)
				written = append(written, n)
			}
			return written
		},
		setDown: down.Store,
		refused: func() int { return int(refused.Load()) },
	}
}
