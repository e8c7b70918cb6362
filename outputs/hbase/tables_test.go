package hbase

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/hbase/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
)

var (
	insertA = insert(`{"k":"a"}`)
	deleteA = dml("D", simple, `["k"]`, `{"k":"a"}`)
	declare = `{"table":"t","schema":` + simple + `}`
	onlyA   = rows{"a": {"k": "a"}}
)

// logged is a whole output, whose log can be read.
type logged struct {
	*plugintest.Component
	t testing.TB
}

func (f *fixture) logged(fields string) logged {
	return logged{plugintest.Output(f.t, fmt.Sprintf("hbase: {masters: [%q], %s}", f.Master, fields)), f.t}
}

// begin starts to write a batch, and returns where its failures will come.
func (l logged) begin(records ...string) <-chan error {
	var batch service.MessageBatch
	for _, payload := range records {
		batch = append(batch, plugintest.Message(payload))
	}
	done := make(chan error, 1)
	go func() { done <- errors.Join(l.Write(plugintest.FromKafka(l.t.Context(), fault.Stop, batch...)...)...) }()
	return done
}

func (l logged) await(text string) {
	l.t.Helper()
	require.Eventually(l.t, func() bool { return strings.Contains(l.Log.String(), text) }, time.Minute, time.Millisecond, text)
}

func TestDeletesSpareATableThatLacksTheFamily(t *testing.T) {
	for name, prepare := range map[string]func(*fixture){
		"from the start": func(f *fixture) { f.CreateTable("t", "theirs") },
		"replaced": func(f *fixture) {
			require.NoError(t, f.write(insertA, deleteA))
			f.CreateTable("t", "theirs")
		},
		"altered": func(f *fixture) {
			require.NoError(t, f.write(insertA, deleteA))
			f.SetFamily("t", "theirs")
		},
	} {
		for _, writeOnly := range []bool{false, true} {
			for _, batch := range [][]string{{deleteA}, {deleteA, insertA}} {
				f := start(t, standin.Options{}, "")
				prepare(f)
				require.NoError(t, <-f.logged("column_family: theirs").begin(insertA))
				f.Restrict("t", standin.Restrictions{WriteOnly: writeOnly})

				err := f.write(batch...)
				require.ErrorContains(t, err, "lacks the column family", name)
				assert.Equal(t, fault.KindFatal, fault.KindOf(err), name)
				assert.Equal(t, onlyA, f.Rows("t"), name)
			}
		}
	}
}

func TestDeletesNeedNeitherReadsNorTheMaster(t *testing.T) {
	f := start(t, standin.Options{}, "")
	for _, refused := range []map[string]standin.Fault{
		{"Get": "AccessDenied", "GetTableDescriptors": "AccessDenied"}, {"Get": standin.Veto}, {"Get": "RpcThrottling"}, {"GetTableDescriptors": standin.Silence},
	} {
		require.NoError(t, f.write(insertA))
		f.SetFaults(standin.Faults{Call: func(_ int, method string) standin.Fault { return refused[method] }})
		require.NoError(t, f.write(deleteA), refused)
		assert.Empty(t, f.Rows("t"))
	}
}

func TestEveryCreationIsLogged(t *testing.T) {
	output := start(t, standin.Options{}, "").logged("clock_table: ops.clock")
	for range 2 {
		require.NoError(t, <-output.begin(declare, insertA))
	}
	for _, created := range []string{"table t,", "namespace ops", "table ops:clock,"} {
		assert.Equal(t, 1, strings.Count(output.Log.String(), "Created "+created), created)
	}
}

func TestATableThatVanishesIsWaitedFor(t *testing.T) {
	for _, c := range []struct {
		table, family, fields string
		batch                 []string
	}{
		{"t", "cdc", "", []string{insertA}},
		{"t", "cdc", "", []string{declare, insertA}},
		{"t", "cdc", "create_missing_tables: false", []string{insertA}},
		{"nekton_clock", clockFamily, "", []string{insertA}},
	} {
		f := start(t, standin.Options{}, "")
		f.CreateTable("t", "cdc")
		f.CreateTable("nekton_clock", clockFamily)
		output := f.logged("missing_table_wait: 1h, " + c.fields)
		require.NoError(t, <-output.begin(insertA))
		f.DropTable(c.table)
		lookups := func() int { return f.Calls("Scan") + f.Calls("GetTableDescriptors") }
		before, done := lookups(), output.begin(c.batch...)
		require.Eventually(t, func() bool { return lookups() >= before+3 }, time.Minute, time.Millisecond)
		f.CreateTable(c.table, c.family)
		require.NoError(t, <-done)
		assert.Equal(t, onlyA, f.Rows("t"))
		assert.Zero(t, f.Calls("CreateTable"))
	}
}

func TestTheWaitForAVanishedTableEnds(t *testing.T) {
	for _, create := range []bool{true, false} {
		f := start(t, standin.Options{}, fmt.Sprint("missing_table_wait: 20ms, create_missing_tables: ", create))
		require.NoError(t, f.write(declare, insertA))
		f.DropTable("t")
		if err := f.write(insertA); create {
			require.NoError(t, err)
			assert.Equal(t, onlyA, f.Rows("t"))
		} else {
			require.ErrorContains(t, err, "table t does not exist")
			assert.Equal(t, fault.KindFatal, fault.KindOf(err))
		}
	}
}

func TestWhatHoldsAWriteUpIsNamed(t *testing.T) {
	for cause, restrictions := range map[string]standin.Restrictions{"disabled": {Disabled: true}, "over quota": {OverSpaceQuota: true}} {
		for _, table := range []string{"t", "nekton_clock"} {
			f := start(t, standin.Options{}, "")
			require.NoError(t, f.write(insertA))
			f.Restrict(table, restrictions)
			output := f.logged("")
			done := output.begin(deleteA)
			output.await(cause)
			assert.Contains(t, output.Log.String(), "table "+table)
			f.Restrict(table, standin.Restrictions{})
			require.NoError(t, <-done)
			assert.Empty(t, f.Rows("t"))
		}
	}
}

func TestABatchLargerThanAThrottleGetsThrough(t *testing.T) {
	f := start(t, standin.Options{}, "")
	var batch []string
	for n := range 500 {
		batch = append(batch, insert(fmt.Sprintf(`{"k":"%d"}`, n)))
	}
	f.CreateTable("t", "cdc")
	f.Restrict("t", standin.Restrictions{Throttle: 7})
	require.NoError(t, f.write(batch...))
	assert.Len(t, f.Rows("t"), len(batch))

	f.Restrict("t", standin.Restrictions{})
	for range 10 {
		require.NoError(t, f.write(batch...))
	}
	before := f.Calls("Multi")
	require.NoError(t, f.write(batch...))
	assert.Equal(t, before+1, f.Calls("Multi"), "requests grow again")
}

func TestAFinalRefusalOfAnUnknownNameIsFatal(t *testing.T) {
	for _, payload := range []string{insertA, deleteA} {
		f := start(t, standin.Options{}, "")
		f.SetFaults(standin.Faults{Action: func(string) standin.Fault { return standin.Veto }})
		err := f.write(payload)
		require.ErrorContains(t, err, "VetoException")
		assert.Equal(t, fault.KindFatal, fault.KindOf(err))
	}
}
