package ems

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/ems/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

// startMany runs an output for many tables, in front of a stand-in that refuses the table "refused".
func startMany(t *testing.T, fields string) *rig {
	r := &rig{Server: standin.New(authorization), t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Get("targetName") == "refused" {
			w.WriteHeader(http.StatusBadRequest)
		} else {
			r.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.Component = plugintest.Output(t, fmt.Sprintf(`ems: {endpoint: "%s%s", authorization: %s, table: '${! @nekton_table }', source_primary_keys: true, %s, %s}`, server.URL, standin.Path, authorization, bare, fields))
	return r
}

func rowOf(table, payload string, keys ...string) *service.Message {
	msg := plugintest.Message(payload, record.MetaTable, table)
	msg.MetaSetMut(record.MetaPrimaryKeys, record.PrimaryKeysMeta(keys).Value)
	return msg
}

func (r *rig) sendRows(onError fault.Policy, rows ...*service.Message) []error {
	return r.Write(plugintest.FromKafka(r.t.Context(), onError, rows...)...)
}

func TestEachTableHasItsOwnColumnsKeysAndFiles(t *testing.T) {
	const odd = "../x&primaryKeys=v #ü"
	r := startMany(t, "")
	for range 2 { // the second time, each table's layout is known
		require.NoError(t, errors.Join(r.sendRows(fault.Stop,
			rowOf("a", `{"id":1,"v":1}`, "id"), rowOf(odd, `{"/BIC/K":"k","v":"text"}`, "/BIC/K"), rowOf("a", `{"id":2,"v":2}`, "id"), rowOf("keyless", `{"v":true}`))...))
	}
	require.Len(t, r.Uploads(), 6)
	var got []string
	for _, upload := range r.Uploads()[3:] {
		got = append(got, fmt.Sprint(upload.Query["targetName"], upload.Query["primaryKeys"], upload.Rows))
	}
	assert.Equal(t, []string{
		"[a] [id] [map[__celonis_order:0 id:1 v:1] map[__celonis_order:2 id:2 v:2]]",
		"[" + odd + "] [/BIC/K] [map[/BIC/K:k __celonis_order:1 v:text]]",
		"[keyless] [] [map[v:true]]",
	}, got)
	assert.Contains(t, r.Log.String(), "has no primary key at the source")
}

func TestARecordWithNoUsableTableOrKeyIsBad(t *testing.T) {
	r := startMany(t, "")
	for want, msg := range map[string]*service.Message{
		"table is empty or null":         plugintest.Message(`{"id":1}`),
		"printable text":                 rowOf("a\r\nb", `{"id":1}`, "id"),
		"no list in nekton_primary_keys": plugintest.Message(`{"id":1}`, record.MetaTable, "a"),
		"without a comma":                rowOf("a", `{"x,y":1}`, "x,y"),
		"too large for a DOUBLE":         rowOf("a", `{"id":9007199254740993.0}`, "id"),
	} {
		err := r.sendRows(fault.Stop, msg)[0]
		require.ErrorContains(t, err, want)
		assert.Equal(t, fault.KindBad, fault.KindOf(err))
	}
	assert.Empty(t, r.Uploads())
}

func TestARefusedTableIsHandedBackFromItsFirstRecord(t *testing.T) {
	for policy, want := range map[string][]fault.Kind{
		"throw":    {fault.Untyped, fault.KindTransient, fault.KindTransient},
		"retry":    {fault.Untyped, fault.KindTransient, fault.KindTransient},
		"continue": {fault.Untyped, fault.KindBad, fault.Untyped},
	} {
		errs := startMany(t, "max_retries: 1, error_policy: "+policy).sendRows(fault.DeadLetter, rowOf("a", `{"v":1}`), rowOf("refused", `{"v":1}`), rowOf("b", `{"v":1}`))
		assert.Equal(t, want, []fault.Kind{fault.KindOf(errs[0]), fault.KindOf(errs[1]), fault.KindOf(errs[2])}, policy)
		assert.ErrorContains(t, errs[1], `table "refused"`)
	}
}

func TestNoTableGetsWhatFollowsAStop(t *testing.T) {
	r := startMany(t, "")
	r.sendRows(fault.Stop, rowOf("a", `{"v":1}`), rowOf("b", `[]`), rowOf("a", `{"v":2}`))
	assert.Equal(t, [][]standin.Row{{{"v": "1"}}}, r.files())
}

func TestColumnTypes(t *testing.T) {
	r := startMany(t, `column_types: {n: DOUBLE, s.b.n: string, i: int32, d: date, m: "decimal(5, 2)"}, decimals_to_double: true`)
	require.NoError(t, errors.Join(r.sendRows(fault.Stop,
		rowOf("a", `{"n":2,"i":"7","d":null,"m":1}`), rowOf("a", `{"n":"2.5","i":8.0,"d":"2020-01-31","m":"1.5"}`), rowOf("s.b", `{"n":2}`))...))
	columns, rows := r.Table("a")
	assert.Equal(t, []standin.Column{{Name: "n", Type: "DOUBLE"}, {Name: "i", Type: "INT32"}, {Name: "d", Type: "DATE"}, {Name: "m", Type: "DECIMAL(5,2)"}}, columns)
	assert.Equal(t, []standin.Row{{"n": "2", "i": "7", "m": "1.00"}, {"n": "2.5", "i": "8", "d": "2020-01-31", "m": "1.50"}}, rows)
	columns, _ = r.Table("s.b")
	assert.Equal(t, "STRING", columns[0].Type)

	for _, payload := range []string{`{"i":1.5}`, `{"i":3000000000}`, `{"n":"secret"}`, `{"n":{"a":1}}`, `{"d":5}`, `{"m":1.234}`} {
		err := r.sendRows(fault.Stop, rowOf("a", payload))[0]
		require.ErrorContains(t, err, "by column_types", payload)
		assert.NotContains(t, err.Error(), "secret")
	}
	_, err := plugintest.TryOutput(t, `ems: {endpoint: "https://ems.invalid", authorization: Bearer k, table: t, column_types: {n: number}}`)
	assert.ErrorContains(t, err, `"number" is not one of`)
}

func TestOAuthRenewsOnceOnA401(t *testing.T) {
	var issued, valid atomic.Int32
	pool := standin.New("")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		switch {
		case r.URL.Path == "/oauth2/token" && id+":"+secret == "me:hunter2" && r.FormValue("scope") == "integration.data-pools":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":"t0ken%d","expires_in":900}`, issued.Add(1))
		case r.Header.Get("Authorization") == fmt.Sprint("Bearer t0ken", valid.Load()):
			r.Header.Del("Authorization")
			pool.ServeHTTP(w, r)
		default:
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	config := fmt.Sprintf(`ems: {endpoint: "%s%s", table: t, oauth: {token_url: "%[1]s/oauth2/token", client_id: me, client_secret: hunter2}}`, server.URL, standin.Path)
	r := &rig{Component: plugintest.Output(t, config), Server: pool, t: t}
	for _, token := range []int32{1, 1, 2} {
		valid.Store(token)
		r.mustSend(`{"v":1}`)
		assert.Equal(t, token, issued.Load())
	}
	valid.Store(0)
	err := r.send(fault.Stop, `{"v":1}`)[0]
	assert.Equal(t, fault.KindFatal, fault.KindOf(err))
	assert.NotContains(t, err.Error(), "t0ken")
	assert.EqualValues(t, 3, issued.Load())

	for want, mistaken := range map[string]string{
		"together with oauth":             strings.Replace(config, "table:", "authorization: Bearer k, table:", 1),
		"oauth.token_url: must use https": strings.Replace(config, server.URL+"/oauth2", "http://ems.invalid", 1),
	} {
		_, err := plugintest.TryOutput(t, mistaken)
		assert.ErrorContains(t, err, want)
	}
}
