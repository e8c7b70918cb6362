package ems

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/internal/fault"
)

// members returns n members of an object, named PREFIX0 and so on.
func members(prefix string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `,"%s%d":%d`, prefix, i, i)
	}
	return text.String()[1:]
}

// cells counts the values and nulls that were uploaded.
func (r *rig) cells() (rows, cells int) {
	for _, upload := range r.Uploads() {
		rows, cells = rows+len(upload.Rows), cells+len(upload.Rows)*len(upload.Columns)
	}
	return rows, cells
}

func TestAWideRecordSpoilsNoOther(t *testing.T) {
	for _, form := range []string{`{%s}`, `{"r":{%s}}`, `{"l":[{%s}]}`} {
		ordinary := slices.Repeat([]string{fmt.Sprintf(form, `"n":2,`+members("o", 20))}, 100)
		r := start(t, bare)
		r.mustSend(fmt.Sprintf(form, `"n":1.5`))
		r.mustSend(append([]string{fmt.Sprintf(form, members("w", 9990))}, ordinary...)...)
		r.mustSend(ordinary...)

		require.Len(t, r.Uploads(), 4, form)
		for _, upload := range r.Uploads()[2:] {
			assert.Len(t, upload.Rows, 100, form)
			assert.Len(t, upload.Columns, 21, form)
			assert.Equal(t, "DOUBLE", upload.Columns[0].Type, "a column keeps its type")
		}
	}
}

func TestAWideRecordSlowsNoOther(t *testing.T) {
	tiny := slices.Repeat([]string{`{"id":1}`}, 5000)
	for _, width := range []int{900, 9990} {
		r := start(t, bare)
		r.mustSend(slices.Concat(tiny, []string{"{" + members("w", width) + "}"}, tiny)...)
		rows, cells := r.cells()
		assert.Equal(t, 2*len(tiny)+1, rows)
		assert.Less(t, cells, 2_000_000)
		assert.Len(t, r.Uploads(), 3)
	}
}

func TestWideFilesDoNotWaitForEachOthersUploads(t *testing.T) {
	wide, arrived, released := "{"+members("w", 5001)+"}", make(chan struct{}), make(chan struct{})
	r := start(t, bare, func(http.ResponseWriter, *http.Request) { close(arrived); <-released })
	slow := make(chan []error)
	go func() { slow <- r.send(fault.Stop, wide) }()
	<-arrived
	r.mustSend(wide)
	r.mustSend(wide, `{"new":1}`) // which drops the file that it began
	close(released)
	assert.Equal(t, []error{nil}, <-slow)
}

func TestLaterFilesLeaveOutWhatIsLarge(t *testing.T) {
	for _, large := range []string{members("w", 300), `"` + strings.Repeat("w", 100_000) + `":1`} {
		r := start(t, bare+", primary_keys: [id], allow_null_primary_keys: true, order_field: v")
		r.mustSend(`{"id":1,"v":1,` + large + `}`)
		r.mustSend(`{"a":1}`)
		assert.Equal(t, "[{id INT64 false} {v INT64 false} {a INT64 false}]", fmt.Sprint(r.Uploads()[1].Columns))
	}

	r := start(t, bare)
	r.mustSend("{" + members("w", 300) + "}")
	r.mustSend(`{}`)
	assert.Equal(t, []standin.Row{{}}, r.files()[1], "a file needs a column")
}

func TestNewColumnsShareAFile(t *testing.T) {
	var payloads []string
	var want []standin.Row
	for i := range 1000 {
		payloads, want = append(payloads, fmt.Sprintf(`{"k%d": 1}`, i)), append(want, standin.Row{fmt.Sprint("k", i): "1"})
	}
	r := start(t, bare)
	r.mustSend(payloads...)
	require.Len(t, r.Uploads(), 1)
	assert.Equal(t, want, r.files()[0])
}

func TestASparseTableIsNotCutUp(t *testing.T) {
	payloads := make([]string, 4000)
	for i := range payloads {
		payloads[i] = "{" + members(fmt.Sprintf("g%d_", i%60), 10) + "}"
	}
	r := start(t, bare)
	r.mustSend(payloads...)
	assert.Len(t, r.Uploads(), 1)
}

func TestAnEmptyListBeforeItsColumnHasAType(t *testing.T) {
	r := start(t, bare)
	r.mustSend(`{"n":1.5}`)
	r.mustSend(`{"n":2,"l":[]}`, `{"n":3,"l":"x"}`)
	assert.Equal(t, []standin.Row{{"n": "1.5"}, {"n": "2"}, {"n": "3", "l": "x"}}, slices.Concat(r.files()...))
}

func TestRememberedColumnsAreBounded(t *testing.T) {
	r := start(t, bare)
	for i := range 30 {
		r.mustSend(fmt.Sprintf(`{"%s%d":1}`, strings.Repeat("w", 1<<20), i))
	}
	assert.Contains(t, r.Log.String(), "inferred anew")
}

func TestEveryRowArrivesInOrderWhateverItsColumns(t *testing.T) {
	type part struct {
		members string
		cells   standin.Row
	}
	wide := standin.Row{}
	for i := range 300 {
		wide[fmt.Sprint("w", i)] = fmt.Sprint(i)
	}
	choices := [][]part{
		{{`"a":1`, standin.Row{"a": "1"}}, {`"a":null`, nil}, {`"a":[]`, nil}},
		{{`"r":{"x":"s"}`, standin.Row{"r.x": "s"}}, {`"r":{"y":true,"x":null}`, standin.Row{"r.y": "true"}}, {`"r":{}`, nil}, {`"r":null`, nil}},
		{{`"l":[1,2]`, standin.Row{"l.list.element": "1,2"}}, {`"l":[]`, nil}},
		{{members("w", 300), wide}},
		{{`"1bad":1`, nil}},
	}
	rapid.Check(t, func(rt *rapid.T) {
		r := start(t, bare)
		var want []standin.Row
		for range rapid.IntRange(1, 3).Draw(rt, "batches") {
			var payloads []string
			for range rapid.IntRange(1, 5).Draw(rt, "records") {
				payload, row := fmt.Sprintf(`{"id":%d`, len(want)), standin.Row{"id": fmt.Sprint(len(want))}
				for _, parts := range choices {
					if i := rapid.IntRange(-4, len(parts)-1).Draw(rt, "part"); i >= 0 {
						payload += "," + parts[i].members
						maps.Copy(row, parts[i].cells)
					}
				}
				if payloads = append(payloads, payload+"}"); !strings.Contains(payload, "1bad") {
					want = append(want, row)
				}
			}
			for i, err := range r.send(fault.Skip, payloads...) {
				require.Equal(rt, strings.Contains(payloads[i], "1bad"), err != nil, err)
			}
		}
		require.Equal(rt, want, slices.Concat(r.files()...))
	})
}
