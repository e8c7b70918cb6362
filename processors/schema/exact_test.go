package schema

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	_ "github.com/nekton/nekton/processors/qlik"
)

type link struct {
	N    int   `avro:"n"`
	Next *link `avro:"next"`
}

func TestValuesSurviveDecodeUnwrapAndEncode(t *testing.T) {
	const (
		money  = `["null",{"type":"bytes","logicalType":"decimal","precision":16,"scale":2}]`
		wide   = `{"type":"bytes","logicalType":"decimal","precision":38,"scale":0}`
		micros = `{"type":"long","logicalType":"timestamp-micros"}`
	)
	nines := strings.Repeat("9", 38)
	exactly := func(text string) *big.Rat {
		n, _ := new(big.Rat).SetString(text)
		return n
	}
	for _, c := range []struct {
		avroType string
		value    any // as the Avro library takes it
		json     string
	}{
		{money, exactly("0.33"), `0.33`},
		{money, exactly("-0.01"), `-0.01`},
		{money, nil, `null`},
		{wide, exactly(nines), nines},
		{wide, exactly("-" + nines), "-" + nines},
		{`{"type":"fixed","name":"F","size":9,"logicalType":"decimal","precision":20,"scale":3}`, exactly("-1.5"), `-1.500`},
		{`"long"`, int64(9007199254740993), `9007199254740993`},
		{micros, time.UnixMicro(-1), `"1969-12-31T23:59:59.999999Z"`},
		{micros, time.UnixMicro(253402300799999999), `"9999-12-31T23:59:59.999999Z"`},
		{`{"type":"int","logicalType":"date"}`, time.Date(1969, 7, 20, 0, 0, 0, 0, time.UTC), `"1969-07-20"`},
		{`{"type":"int","logicalType":"time-millis"}`, 10*time.Hour + 120*time.Millisecond, `"10:00:00.12"`},
		{`"bytes"`, []byte{0, 0xff}, `"AP8="`},
		{`{"type":"fixed","name":"F","size":2}`, [2]byte{0, 0xff}, `"AP8="`},
		{`{"type":"enum","name":"E","symbols":["A","B"]}`, "B", `"B"`},
		{`{"type":"map","values":"long"}`, map[string]int64{`é"`: -1}, `{"é\"":-1}`},
		{`{"type":"record","name":"Link","fields":[{"name":"n","type":"int"},{"name":"next","type":["null","Link"],"default":null}]}`,
			link{1, &link{2, &link{3, nil}}}, `{"n":1,"next":{"n":2,"next":{"n":3,"next":null}}}`},
		{`["null","string","long"]`, map[string]any{"long": int64(7)}, `7`},
		{`["float","double"]`, map[string]any{"double": 0.1234567890123}, `0.1234567890123`},
		{`"float"`, float32(0.1), `0.1`},
		{`"double"`, math.Float64frombits(0x7ff8 << 48), `"NaN"`},
		{`"double"`, math.Inf(1), `"Infinity"`},
		{`"float"`, float32(math.Inf(-1)), `"-Infinity"`},
	} {
		t.Run(c.json, func(t *testing.T) {
			w := newWorld(t, standin.Options{})
			row := `{"type":"record","name":"Row","fields":[{"name":"v","type":` + c.avroType + `}]}`
			id := w.register("events", standin.Schema{Text: `{"type":"record","name":"Event","fields":[{"name":"data","type":` + row + `},
				{"name":"headers","type":{"type":"record","name":"Headers","fields":[{"name":"operation","type":"string"}]}}]}`})
			rowData, err := avro.Config{DisableBlockSizeHeader: true}.Freeze().Marshal(parseAvro(t, row), map[string]any{"v": c.value})
			require.NoError(t, err)

			unwrapped := through(t, framed(id, append(bytes.Clone(rowData), "\x0cINSERT"...)),
				w.processor("schema_decode", ""), plugintest.Processor(t, "qlik_extract_new_record_state: {}"))
			want := `{"v":` + c.json + `}`
			assert.Equal(t, want, payload(unwrapped))

			encoded := through(t, unwrapped.Copy(), w.processor("schema_encode", ""))
			assert.Equal(t, standin.Frame(id+1, rowData), []byte(payload(encoded)))
			assert.Equal(t, parseAvro(t, row).String(), parseAvro(t, w.Versions("rows-value")[0].Text).String())

			viaConnect := through(t, unwrapped.Copy(), w.processor("schema_encode", "format: connect_json"), w.processor("schema_decode", "format: connect_json"))
			assert.Equal(t, want, payload(viaConnect))
		})
	}
}
