//go:build integration

package bench

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/tests/internal/harness"
)

// sink is the receiving end of one run.
type sink struct {
	// progress returns about how many records have arrived.
	progress func() int
	// verify fails unless the whole source arrived and is right. From then on
	// the sink calls the run's arrived.
	verify func()
}

// countingSink adds up the numbers that are sent to its port, one on each line.
func (r *run) countingSink() (s sink, port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.b, err)
	r.b.Cleanup(func() { listener.Close() })

	var total atomic.Int64
	read := func(conn net.Conn) {
		defer conn.Close()
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			n, err := strconv.ParseInt(lines.Text(), 10, 64)
			assert.NoError(r.b, err)
			total.Add(n)
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go read(conn)
		}
	}()
	return sink{
		progress: func() int { return int(total.Load()) },
		verify: func() {
			harness.Until(r.b, "every record is counted", func() bool { return int(total.Load()) >= r.source.records })
			require.EqualValues(r.b, r.source.records, total.Load())
		},
	}, listener.Addr().(*net.TCPAddr).Port
}

// kafkaSink is a topic named after the run, which verify reads back.
func (r *run) kafkaSink(rows checker) sink {
	check := rows(r)
	r.kafka.CreateTopic(r.name, int32(r.source.partitions))
	ctx, cancel := context.WithCancel(context.Background())
	var reading sync.WaitGroup
	r.b.Cleanup(func() {
		cancel()
		reading.Wait()
		_, err := r.kafka.Admin.DeleteTopic(context.Background(), r.name)
		assert.NoError(r.b, err)
	})

	var right atomic.Int64
	read := func() {
		reader := r.kafka.Client(kgo.ConsumeTopics(r.name))
		defer reader.Close()
		next := map[string]int64{} // by key
		for ctx.Err() == nil {
			for record := range reader.PollFetches(ctx).RecordsAll() {
				id, err := check(record.Value)
				if err == nil && id < next[string(record.Key)] {
					err = fmt.Errorf("event %d is repeated or out of order", id)
				}
				if err != nil {
					r.b.Error(err)
					return
				}
				next[string(record.Key)] = id + 1
				r.arrived(id)
				right.Add(1)
			}
		}
	}
	startReading := sync.OnceFunc(func() { reading.Go(read) })
	return sink{
		progress: func() int { return r.kafka.Count(r.name) },
		verify: func() {
			require.Equal(r.b, r.source.records, r.kafka.Count(r.name))
			startReading()
			harness.Until(r.b, "the sink is read back", func() bool { return r.b.Failed() || int(right.Load()) == r.source.records })
		},
	}
}

const emsKey = "AppKey bench"

// emsSink is the stand-in, which reads every Parquet file. It prints a
// TIMESTAMP as time.DateTime, and Bloblang can give it only text.
func (r *run) emsSink(timeLayout string) (s sink, endpoint string) {
	server := standin.New(emsKey)
	endpoint, stop, err := server.Listen()
	require.NoError(r.b, err)
	r.b.Cleanup(stop)
	return sink{
		progress: func() (total int) {
			for _, upload := range server.Uploads() {
				total += len(upload.Rows)
			}
			return total
		},
		verify: func() {
			_, rows := server.Table("orders")
			require.Len(r.b, rows, r.source.records)
			for _, row := range rows {
				got := typedOrder{Shop: row["shop"], Customer: row["customer"], Status: row["status"], Note: row["note"]}
				got.ID, _ = strconv.ParseInt(row["id"], 10, 64) // what does not parse does not match
				got.Total, _ = strconv.ParseInt(row["total"], 10, 64)
				got.OrderedAt, _ = time.Parse(timeLayout, row["ordered_at"])
				got.UpdatedAt, _ = time.Parse(timeLayout, row["updated_at"])
				if _, err := r.checkOrder(got, nil); err != nil {
					r.b.Fatal(err)
				}
			}
		},
	}, endpoint
}
