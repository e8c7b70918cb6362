package schema

import (
	"crypto/tls"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func TestDecodeFollowsReferences(t *testing.T) {
	for _, c := range []struct{ kind, name, inner, outer, body, want, types string }{
		{
			"", "geo.Point",
			`{"type":"record","name":"Point","namespace":"geo","fields":[{"name":"x","type":"int"}]}`,
			`{"type":"array","items":"geo.Point"}`,
			"\x02\x0e\x00", `[{"x":7}]`,
			`{"type":"array","items":{"type":"record","name":"geo.Point","fields":[{"field":"x","type":"int32"}]}}`,
		},
		{
			"PROTOBUF", "geo/point.proto",
			`syntax = "proto3"; package geo; message Point { int32 x = 1; }`,
			`syntax = "proto3"; import "geo/point.proto"; message A {} message B { message C { geo.Point at = 1; } }`,
			"\x04\x02\x00" + "\x0a\x02\x08\x07", `{"at":{"x":7}}`,
			`{"type":"record","name":"B.C","fields":[{"field":"at","type":"record","name":"geo.Point","optional":true,"fields":[{"field":"x","type":"int32"}]}]}`,
		},
		{
			"JSON", "moment.json",
			`{"type":"string","format":"date-time"}`,
			`{"type":"array","items":{"$ref":"moment.json"}}`,
			`["2020-01-31T11:00:00+01:00"]`, `["2020-01-31T10:00:00Z"]`,
			`{"type":"array","items":{"type":"timestamp_micros"}}`,
		},
	} {
		w := newWorld(t, standin.Options{})
		w.register(c.name, standin.Schema{Type: c.kind, Text: c.inner})
		id := w.register("outer", standin.Schema{Type: c.kind, Text: c.outer, References: []standin.Reference{{Name: c.name, Subject: c.name, Version: 1}}})
		out := through(t, framed(id, []byte(c.body)), w.processor("schema_decode", ""))
		assert.Equal(t, c.want, payload(out))
		assert.JSONEq(t, c.types, typesOf(t, out))
	}
}

func TestDecodeFetchesASchemaOnce(t *testing.T) {
	w := newWorld(t, standin.Options{})
	id := w.register("s", standin.Schema{Text: `"int"`})
	decode := w.processor("schema_decode", "")
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			assert.Equal(t, []string{"1", "2"}, plugintest.Payloads(decode.Process(framed(id, []byte{2}), framed(id, []byte{4}))))
		})
	}
	calls.Wait()
	assert.Equal(t, 1, w.Requests())
}

func TestDecodeKey(t *testing.T) {
	w := newWorld(t, standin.Options{})
	key := standin.Frame(w.register("s", standin.Schema{Text: `"string"`}), []byte("\x02k"))
	decode := w.processor("schema_decode", "part: key")

	out := through(t, plugintest.Tombstone(record.MetaKey, string(key), record.MetaTopic, "rows"), decode)
	assert.Equal(t, `"k"`, string(plugin.RecordOf(out).Key))
	out = through(t, out, w.processor("schema_encode", "part: key"))
	assert.Equal(t, key, plugin.RecordOf(out).Key)
	assert.Len(t, w.Versions("rows-key"), 1)
	assert.True(t, plugin.RecordOf(out).IsTombstone())

	assert.Nil(t, plugin.RecordOf(through(t, plugintest.Message("no key"), decode)).Key)
}

func TestBytesAloneHaveNoLength(t *testing.T) {
	w := newWorld(t, standin.Options{})
	id := w.register("s", standin.Schema{Text: `"bytes"`})
	out := through(t, framed(id, []byte("abc")), w.processor("schema_decode", ""))
	assert.Equal(t, `"YWJj"`, payload(out))
	assert.Equal(t, payload(framed(id, []byte("abc"))), payload(through(t, out, w.processor("schema_encode", ""))))
}

func TestNullStaysNullUnlessAsked(t *testing.T) {
	w := newWorld(t, standin.Options{})
	avroID := w.register("a", standin.Schema{Text: `{"type":"record","name":"R","fields":[{"name":"n","type":["long","null"],"default":9007199254740993}]}`})
	jsonID := w.register("j", standin.Schema{Type: "JSON", Text: `{"properties":{"n":{"type":["integer","null"],"default":9007199254740993}}}`})
	for _, c := range []struct{ format, in string }{
		{"registry", payload(framed(avroID, []byte{2}))},
		{"registry", payload(framed(jsonID, []byte(`{"n":null}`)))},
		{"connect_json", `{"schema":{"type":"struct","fields":[{"field":"n","type":"int64","optional":true,"default":9007199254740993}]},"payload":{"n":null}}`},
	} {
		out := through(t, plugintest.Message(c.in), w.processor("schema_decode", "format: "+c.format))
		assert.Equal(t, `{"n":null}`, payload(out))
		out = through(t, plugintest.Message(c.in), w.processor("schema_decode", "replace_null_with_default: true, format: "+c.format))
		assert.Equal(t, `{"n":9007199254740993}`, payload(out))
	}
	out := through(t, plugintest.Message(`{"schema":null,"payload":null}`), w.processor("schema_decode", "format: connect_json"))
	assert.True(t, plugin.RecordOf(out).IsTombstone())
}

func TestDecodeBadRecords(t *testing.T) {
	w := newWorld(t, standin.Options{})
	text := w.register("a", standin.Schema{Text: `"string"`})
	message := w.register("p", standin.Schema{Type: "PROTOBUF", Text: `syntax = "proto3"; message M { string s = 1; }`})
	broken := w.register("b", standin.Schema{Type: "PROTOBUF", Text: `message {`})
	decode := w.processor("schema_decode", "")
	frame := func(id int, body string) string { return string(standin.Frame(id, []byte(body))) }
	for in, want := range map[string]string{
		`{"id":1}`:                         "looks like plain JSON",
		"\x01\x00\x00\x00\x01":             "wrong magic byte",
		"\x00\x00":                         "cut off",
		frame(99, ""):                      "schema id 99: it is not in the registry",
		"\x00\xff\xff\xff\xff":             "past any registry's range",
		frame(text, "\x08ab"):              "cut off",
		frame(message, ""):                 "message indexes are cut off",
		frame(message, "\x00\x0a\x05ab"):   "cut off",
		frame(message, "\x02\x02"):         "lead to no message type",
		frame(message, "\xfe\xff\xff\x0f"): "more Protobuf message indexes than the limit",
		frame(broken, "\x00"):              "invalid Protobuf schema",
	} {
		out := decode.One(plugintest.Message(in))
		assert.ErrorContains(t, out.GetError(), want)
		assert.Equal(t, fault.KindBad, fault.KindOf(out.GetError()), want)
		assert.Equal(t, in, payload(out))
	}
}

func TestCredentials(t *testing.T) {
	const basic = "Basic dXNlcjpwQHNzd29yZA==" // user:p@ssword
	for _, c := range []struct {
		header, userInfo, settings string
		accepted                   bool
	}{
		{basic, "", `username: user, password: "p@ssword\n"`, true},
		{basic, "user:p%40ssword@", "", true},
		{"Bearer t0ken", "", "bearer_token: t0ken", true},
		{basic, "", "username: user, password: t0ken", false},
		{basic, "user:t0ken@", "", false},
		{basic, "", "", false},
	} {
		w := newWorld(t, standin.Options{Authorization: c.header})
		id := w.register("s", standin.Schema{Text: `"int"`})
		url := strings.Replace(w.URL, "//", "//"+c.userInfo, 1)
		decode := plugintest.Processor(t, fmt.Sprintf("schema_decode: {registry: {url: %q, %s}}", url, c.settings))
		err := decode.One(framed(id, []byte{2})).GetError()
		if c.accepted {
			assert.NoError(t, err, c)
			continue
		}
		require.ErrorContains(t, err, "refused the credentials")
		assert.Equal(t, fault.KindFatal, fault.KindOf(err))
		assert.NotContains(t, err.Error()+decode.Log.String(), "t0ken")
	}
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(http.NotFoundHandler()) // for its certificate
	donor.Close()
	w := newWorld(t, standin.Options{TLS: &tls.Config{Certificates: donor.TLS.Certificates}})
	id := w.register("s", standin.Schema{Text: `"int"`})

	err := w.processor("schema_decode", "").One(framed(id, []byte{2})).GetError()
	assert.ErrorContains(t, err, "check registry.tls")
	assert.Equal(t, fault.KindFatal, fault.KindOf(err))

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})
	trusting := plugintest.Processor(t, fmt.Sprintf("schema_decode: {registry: {url: %q, tls: {root_cas: %q}}}", w.URL, authority))
	assert.Equal(t, "1", payload(through(t, framed(id, []byte{2}), trusting)))
}

func TestAConnectionThatCanNeverWorkIsFatal(t *testing.T) {
	donor := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(donor.Close)
	mutual := newWorld(t, standin.Options{TLS: &tls.Config{Certificates: donor.TLS.Certificates, ClientAuth: tls.RequireAnyClientCert}})
	plain := newWorld(t, standin.Options{})
	for url, want := range map[string]string{mutual.URL: "check registry.tls", strings.Replace(plain.URL, "http", "https", 1): "check registry.url"} {
		decode := plugintest.Processor(t, fmt.Sprintf("schema_decode: {registry: {url: %q, tls: {skip_cert_verify: true}}}", url))
		err := decode.One(framed(1, []byte{2})).GetError()
		assert.ErrorContains(t, err, want)
		assert.Equal(t, fault.KindFatal, fault.KindOf(err))
	}
}

func TestRecordsOfAnySizeKeepTheirOwnBytes(t *testing.T) {
	w := newWorld(t, standin.Options{})
	id := w.register("s", standin.Schema{Text: `"string"`})
	var batch service.MessageBatch
	var want []string
	for i, size := range []int{3, 64<<10 - 3, 64<<10 - 2, 64<<10 - 1, 1 << 20, 3} {
		text := strings.Repeat(string(rune('a'+i)), size)
		batch, want = append(batch, framed(id, append(binary.AppendVarint(nil, int64(size)), text...))), append(want, `"`+text+`"`)
	}
	decode := w.processor("schema_decode", "")
	again := decode.Process(w.processor("schema_encode", "").Process(decode.Process(batch...)...)...)
	assert.True(t, slices.Equal(want, plugintest.Payloads(again)))
}

func TestOnlyTheRegistryCanMakeARecordBad(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		fatal  bool
	}{{503, "", false}, {429, "", false}, {200, "<html>", false}, {404, "<html>", true}, {200, "{}", true}} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) > 1 {
				fmt.Fprint(w, `{"schema":"\"int\""}`)
				return
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		t.Cleanup(server.Close)
		out := plugintest.Processor(t, fmt.Sprintf("schema_decode: {registry: {url: %q}}", server.URL)).One(framed(1, []byte{2}))
		if c.fatal {
			assert.Equal(t, fault.KindFatal, fault.KindOf(out.GetError()), c)
		} else {
			assert.Equal(t, "1", payload(out), c)
		}
	}
}

func TestTheNextRegistryIsTried(t *testing.T) {
	down, up := newWorld(t, standin.Options{}), newWorld(t, standin.Options{})
	down.SetDown(true)
	id := up.register("s", standin.Schema{Text: `"int"`})
	decode := plugintest.Processor(t, fmt.Sprintf(`schema_decode: {registry: {url: "%s, %s/"}}`, down.URL, up.URL))
	assert.Equal(t, "1", payload(through(t, framed(id, []byte{2}), decode)))
}

func TestBadSettings(t *testing.T) {
	for yaml, want := range map[string]string{
		`schema_decode: {}`: "registry: url is needed",
		`schema_decode: {registry: {url: "localhost:8081"}}`:                                   "url must look like",
		`schema_encode: {registry: {url: "http://127.0.0.1:1", username: u, bearer_token: t}}`: "not both",
		`schema_encode: {format: connect_json, use_latest_version: true}`:                      "needs format registry",
		`schema_encode: {format: xml}`:                                                         "xml",
	} {
		_, err := plugintest.TryProcessor(t, yaml)
		assert.ErrorContains(t, err, want)
	}
}
