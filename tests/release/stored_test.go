package release

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nekton/nekton/tests/internal/standins"
)

const errorHeaders = "__connect.errors."

// isErrorHeader is true of the only thing that stored data may gain: a dead letter may say more.
func isErrorHeader(fact string) bool { return strings.Contains(fact, " header "+errorHeaders) }

// show prints bytes so that no two values look the same.
func show(data []byte) string {
	switch {
	case data == nil:
		return "null"
	case bytes.ContainsFunc(data, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }):
		return fmt.Sprintf("%#x", data)
	}
	return "`" + string(data) + "`"
}

func describeTopic(s servers, topic string) (lines facts) {
	records := s.kafka.Records(topic)
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	for _, r := range records {
		at := fmt.Sprintf("kafka %s/%d@%d", topic, r.Partition, r.Offset)
		lines.addf("%s key %s", at, show(r.Key))
		lines.addf("%s value %s", at, show(r.Value))
		lines.addf("%s timestamp %d", at, r.Timestamp.UnixMilli())
		for _, header := range r.Headers {
			value := show(header.Value)
			if header.Key == errorHeaders+"exception.message" && len(header.Value) > 0 {
				value = "(any text)"
			}
			lines.addf("%s header %s %s", at, header.Key, value)
		}
	}
	for _, schema := range s.registry.Schemas(topic + "-value") {
		lines.addf("registry %s-value %s", topic, schema)
	}
	return lines
}

// describeUploads takes the files as one table, since how rows are shared among
// files may change. For the same reason it leaves out nulls.
func describeUploads(t *testing.T, ems standins.EMS) facts {
	var table, cells facts
	rows := 0
	for _, upload := range ems.Uploads() {
		for name, values := range upload.Query {
			if name != "clientId" { // holds the version
				table.addf("ems parameter %s %s", name, strings.Join(values, " "))
			}
		}
		file, err := parquet.OpenFile(bytes.NewReader(upload.File), int64(len(upload.File)))
		require.NoError(t, err)
		paths := file.Schema().Columns()
		for _, path := range paths {
			leaf, _ := file.Schema().Lookup(path...)
			table.addf("ems column %s %s", strings.Join(path, "."), describeColumn(leaf))
		}
		for _, row := range readRows(t, file) {
			slices.SortStableFunc(row, func(a, b parquet.Value) int { return slices.Compare(paths[a.Column()], paths[b.Column()]) })
			for _, value := range slices.DeleteFunc(row, parquet.Value.IsNull) {
				cells.addf("ems row %d %s %s", rows, strings.Join(paths[value.Column()], "."), showValue(value))
			}
			rows++
		}
	}
	return append(table.distinct(), cells...)
}

func describeColumn(leaf parquet.LeafColumn) string {
	kind := leaf.Node.Type().Kind()
	text := kind.String()
	if kind == parquet.FixedLenByteArray {
		text += fmt.Sprintf("(%d)", leaf.Node.Type().Length())
	}
	if logical := leaf.Node.Type().LogicalType(); logical != nil {
		text += " " + logical.String()
	}
	switch {
	case leaf.MaxRepetitionLevel > 0:
		return text + " repeated"
	case leaf.MaxDefinitionLevel > 0:
		return text + " optional"
	}
	return text + " required"
}

func readRows(t *testing.T, file *parquet.File) (rows []parquet.Row) {
	reader := parquet.NewReader(file)
	defer reader.Close()
	for {
		buffer := make([]parquet.Row, 1)
		n, err := reader.ReadRows(buffer)
		if n > 0 {
			rows = append(rows, buffer[0].Clone())
		}
		if errors.Is(err, io.EOF) {
			return rows
		}
		require.NoError(t, err)
	}
}

// showValue prints the physical value, such as a date's count of days.
func showValue(value parquet.Value) string {
	switch value.Kind() {
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return show(append([]byte{}, value.ByteArray()...))
	case parquet.Double:
		return fmt.Sprint(value.Double())
	default:
		return value.String()
	}
}

// describeChannels leaves out ids, which depend on how messages were grouped.
func describeChannels(ably standins.Ably) (lines facts) {
	messages := ably.Messages()
	slices.SortStableFunc(messages, func(a, b standins.Message) int { return cmp.Compare(a.Channel, b.Channel) })
	for _, m := range messages {
		lines.addf("ably %s client `%s` name `%s` encoding `%s` data `%s` extras `%s`", m.Channel, m.ClientID, m.Name, m.Encoding, m.Data, m.Extras)
	}
	return lines
}

func describeTables(hbase standins.HBase) (lines facts) {
	for _, table := range hbase.Tables() {
		lines.addf("hbase %s exists", table)
		rows := hbase.Rows(table)
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			for _, qualifier := range slices.Sorted(maps.Keys(rows[key])) {
				value := show([]byte(rows[key][qualifier]))
				if table == "nekton_clock" { // counts batches, whose number varies
					value = fmt.Sprintf("(%d bytes)", len(rows[key][qualifier]))
				}
				lines.addf("hbase %s row %s column %s %s", table, show([]byte(key)), qualifier, value)
			}
		}
	}
	return lines
}
