package ems

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/parquet-go/parquet-go"

	jsonparquet "github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/record"
)

const orderColumn = "__celonis_order"

// addedColumns are those that follow a record's own.
type addedColumns struct{ metadata, order bool }

func (a addedColumns) columns() (columns []jsonparquet.Extra) {
	if a.metadata {
		columns = []jsonparquet.Extra{
			{Name: "kafkaPartition", Kind: parquet.Int32},
			{Name: "kafkaOffset", Kind: parquet.Int64},
			{Name: "kafkaTimestamp", Kind: parquet.Int64},
			{Name: "kafkaPartitionOffset", Kind: parquet.ByteArray},
		}
	}
	if a.order {
		columns = append(columns, jsonparquet.Extra{Name: orderColumn, Kind: parquet.Int64})
	}
	return columns
}

// appendValues appends one row's values, in the order of columns.
func (a addedColumns) appendValues(values []parquet.Value, rec *record.Record, at position) []parquet.Value {
	if a.metadata {
		const typicalLength = 16
		both := append(strconv.AppendInt(make([]byte, 0, typicalLength), at.partition, 10), '_')
		values = append(values, parquet.Int32Value(int32(at.partition)), parquet.Int64Value(at.offset),
			parquet.Int64Value(max(rec.Timestamp, 0)), parquet.ByteArrayValue(strconv.AppendInt(both, at.offset, 10)))
	}
	if a.order {
		values = append(values, parquet.Int64Value(at.offset))
	}
	return values
}

// position is a record's place in its topic.
type position struct{ partition, offset int64 }

// offsetClock stands in for offsets behind other inputs. It counts microseconds,
// so that a later row outranks an earlier one across restarts too.
type offsetClock struct{ last atomic.Int64 }

func (c *offsetClock) position(rec *record.Record) position {
	offset := rec.Offset
	for known := offset != record.Unknown; !known; {
		last := c.last.Load()
		offset = max(last+1, time.Now().UnixMicro())
		known = c.last.CompareAndSwap(last, offset)
	}
	return position{max(rec.Partition, 0), offset}
}
