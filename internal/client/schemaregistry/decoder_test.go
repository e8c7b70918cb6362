package schemaregistry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/fault"
)

// serve answers each URL with a fixed body.
func serve(answers map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer, ok := answers[r.URL.RequestURI()]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
			answer = `{"error_code":40403}`
		}
		_, _ = io.WriteString(w, answer)
	}
}

func start(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func decoderOf(t *testing.T, s Settings, handler http.HandlerFunc) *Decoder {
	s.URLs, s.Timeout = []string{start(t, handler)}, time.Minute
	client, err := NewClient(s)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return NewDecoder(client, false)
}

func TestSchemasAreFoundByContextHeaderAndGUID(t *testing.T) {
	d := decoderOf(t, Settings{}, serve(map[string]string{
		"/schemas/ids/1?subject=a-value":                      `{"schema":"\"int\""}`,
		"/schemas/ids/1?subject=b-value":                      `{"subject":":.eu:b-value","schema":"\"E\"","references":[{"name":"E","subject":"e","version":1}]}`,
		"/subjects/:.eu:e/versions/1?deleted=true":            `{"schema":"{\"type\":\"enum\",\"name\":\"E\",\"symbols\":[\"A\",\"B\"]}"}`,
		"/schemas/guids/30313233-3435-3637-3839-616263646566": `{"schemaType":"PROTOBUF","schema":"syntax = \"proto3\"; message A {} message B { int32 n = 1; }"}`,
	}))
	for _, c := range []struct{ topic, header, data, want string }{
		{"a", "", "\x00\x00\x00\x00\x01\x02", "1"},
		{"b", "", "\x00\x00\x00\x00\x01\x02", `"B"`},
		{"a", "\x00\x00\x00\x00\x01", "\x04", "2"},
		{"a", "\x010123456789abcdef\x02\x02", "\x08\x03", `{"n":3}`},
	} {
		r := Record{Topic: c.topic, Data: []byte(c.data)}
		if c.header != "" {
			r.IDHeader = []byte(c.header)
		}
		doc, _, err := d.DecodeRecord(t.Context(), r)
		require.NoError(t, err)
		assert.Equal(t, c.want, string(doc))
	}
	_, _, err := d.DecodeRecord(t.Context(), Record{IDHeader: []byte("\x01short")})
	assert.ErrorContains(t, err, "16-byte GUID")
}

func TestEncryptionIsRefused(t *testing.T) {
	for rules, want := range map[string]string{
		`"domainRules":[{"name":"hide","type":"ENCRYPT","tags":["PII"]}]`: `"hide" (ENCRYPT) encrypts the fields tagged PII`,
		`"encodingRules":[{"name":"all","type":"ENCRYPT_PAYLOAD"}]`:       `"all" (ENCRYPT_PAYLOAD) encrypts the records`,
	} {
		d := decoderOf(t, Settings{}, serve(map[string]string{"/schemas/ids/1": `{"schema":"\"int\"","ruleSet":{` + rules + `}}`}))
		_, _, err := d.Decode(t.Context(), []byte{0, 0, 0, 0, 1, 2})
		assert.ErrorContains(t, err, want)
		assert.Equal(t, fault.KindFatal, fault.KindOf(err))
	}
}

func TestEncryptedFieldsAreNamed(t *testing.T) {
	for _, s := range []registered{
		{Text: `{"type":"record","name":"R","fields":[{"name":"id","type":"int"},{"confluent:tags":["PII"],"name":"ssn","type":"string"}]}`},
		{Type: sr.TypeJSON, Text: `{"properties":{"name":{"confluent:tags":["OTHER"]},"ssn":{"confluent:tags":["PII"]}}}`},
		{Type: sr.TypeProtobuf, Text: `message M { int32 id = 1; string ssn = 2 [(confluent.field_meta).tags = "PII"]; }`},
	} {
		assert.Equal(t, []string{"ssn"}, s.fieldsTagged([]string{"PII"}), s.Text)
	}
}

func TestARevokedTokenIsReplaced(t *testing.T) {
	var issued atomic.Int32
	grant := &httpclient.Grant{ClientID: "me", TokenURL: start(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":"t%d","expires_in":3600}`, issued.Add(1))
	})}
	d := decoderOf(t, Settings{OAuth: grant, LogicalCluster: "lsrc-1", IdentityPool: "pool-1"}, func(w http.ResponseWriter, r *http.Request) {
		if h := r.Header; h.Get("Authorization") != "Bearer t2" || h.Get("target-sr-cluster") != "lsrc-1" || h.Get("Confluent-Identity-Pool-Id") != "pool-1" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, `{"schema":"\"int\""}`)
	})
	for id := range byte(2) {
		_, _, err := d.Decode(t.Context(), []byte{0, 0, 0, 0, id, 2})
		require.NoError(t, err)
	}
	assert.EqualValues(t, 2, issued.Load())

	grant.TokenURL = start(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	_, _, err := decoderOf(t, Settings{OAuth: grant}, serve(nil)).Decode(t.Context(), []byte{0, 0, 0, 0, 1, 2})
	assert.Equal(t, fault.KindFatal, fault.KindOf(err))
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for code, want := range map[int]string{42205: "read-only", 42208: "check subject", 42209: "too large"} {
		assert.ErrorContains(t, classify("registering", &sr.ResponseError{StatusCode: http.StatusUnprocessableEntity, ErrorCode: code}), want)
	}
}
