package standin

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// Column is a leaf of a file's schema. A nested one has a dotted name.
type Column struct {
	Name     string
	Type     string // such as INT64, STRING or TIMESTAMP(MILLIS)
	Required bool
}

// Row holds each column's value as text, and nothing for null. A repeated
// column's values are joined with commas.
type Row map[string]string

// ReadFile reads a Snappy-compressed Parquet file that has at least one row.
func ReadFile(content []byte) (columns []Column, rows []Row, err error) {
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, nil, err
	}
	if err := checkPages(file.Metadata()); err != nil {
		return nil, nil, err
	}
	var printers []printer
	for _, leaf := range leaves(file.Root()) {
		name, show := describe(leaf)
		columns = append(columns, Column{Name: strings.Join(leaf.Path(), "."), Type: name, Required: leaf.MaxDefinitionLevel() == 0})
		printers = append(printers, show)
	}

	reader := parquet.NewReader(file)
	defer reader.Close()
	buffer := make([]parquet.Row, 256)
	for {
		n, err := reader.ReadRows(buffer)
		for _, values := range buffer[:n] {
			rows = append(rows, rowOf(values, columns, printers))
		}
		if errors.Is(err, io.EOF) {
			return columns, rows, nil
		}
		if err != nil {
			return nil, nil, err
		}
	}
}

func checkPages(file *format.FileMetaData) error {
	if file.NumRows == 0 {
		return errors.New("the file has no rows")
	}
	for _, group := range file.RowGroups {
		for _, chunk := range group.Columns {
			for _, pages := range chunk.MetaData.EncodingStats {
				if chunk.MetaData.Codec != format.Snappy || pages.PageType == format.DataPageV2 {
					return errors.New("the file must have version 1 data pages, compressed with Snappy")
				}
			}
		}
	}
	return nil
}

func leaves(column *parquet.Column) (found []*parquet.Column) {
	if column.Leaf() {
		return []*parquet.Column{column}
	}
	for _, child := range column.Columns() {
		found = append(found, leaves(child)...)
	}
	return found
}

func rowOf(values parquet.Row, columns []Column, printers []printer) Row {
	row := make(Row, len(columns))
	for _, value := range values {
		if value.IsNull() {
			continue
		}
		name, text := columns[value.Column()].Name, printers[value.Column()](value)
		if earlier, repeated := row[name]; repeated {
			text = earlier + "," + text
		}
		row[name] = text
	}
	return row
}

type printer func(parquet.Value) string

func describe(leaf *parquet.Column) (name string, show printer) {
	var logical format.LogicalTypeValue
	if annotation := leaf.Type().LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *format.StringType:
		return "STRING", parquet.Value.String
	case *format.DateType:
		return "DATE", func(v parquet.Value) string { return time.Unix(v.Int64()*24*60*60, 0).UTC().Format(time.DateOnly) }
	case *format.TimeType:
		return "TIME(" + logical.Unit.String() + ")", timePrinter(time.TimeOnly, logical.Unit)
	case *format.TimestampType:
		return "TIMESTAMP(" + logical.Unit.String() + ")", timePrinter(time.DateTime, logical.Unit)
	case *format.DecimalType:
		return logical.String(), func(v parquet.Value) string { return printDecimal(v.ByteArray(), int(logical.Scale)) }
	}
	switch kind := leaf.Type().Kind(); kind {
	case parquet.ByteArray:
		return "BINARY", func(v parquet.Value) string { return hex.EncodeToString(v.ByteArray()) }
	case parquet.Double:
		return "DOUBLE", func(v parquet.Value) string { return strconv.FormatFloat(v.Double(), 'g', -1, 64) }
	default:
		return kind.String(), parquet.Value.String
	}
}

func timePrinter(layout string, unit format.TimeUnit) printer {
	if unit.Value.Duration() == time.Millisecond {
		return func(v parquet.Value) string { return time.UnixMilli(v.Int64()).UTC().Format(layout + ".000") }
	}
	return func(v parquet.Value) string { return time.UnixMicro(v.Int64()).UTC().Format(layout + ".000000") }
}

func printDecimal(twosComplement []byte, scale int) string {
	unscaled := new(big.Int).SetBytes(twosComplement)
	if len(twosComplement) > 0 && twosComplement[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(twosComplement))))
	}
	return new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}
