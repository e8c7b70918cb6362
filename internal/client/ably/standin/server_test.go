package standin

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const batchPath = "/messages?newBatchResponse=true"

// fixture is a stand-in whose clock the test moves.
type fixture struct {
	*Server
	t       *testing.T
	elapsed atomic.Int64
}

func start(t *testing.T, rates Rates) *fixture {
	f := &fixture{t: t}
	var err error
	f.Server, err = Start(Options{Rates: rates, Now: func() time.Time { return time.Unix(0, f.elapsed.Load()) }})
	require.NoError(t, err)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) post(key, path, body string) (status int, answer string) {
	request, err := http.NewRequest(http.MethodPost, f.URL+path, strings.NewReader(body))
	require.NoError(f.t, err)
	name, secret, _ := strings.Cut(key, ":")
	request.SetBasicAuth(name, secret)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	return response.StatusCode, string(text)
}

func spec(channel, messages string) string {
	return fmt.Sprintf(`{"channels":[%q],"messages":[%s]}`, channel, messages)
}

func TestRefusals(t *testing.T) {
	data := func(n int) string { return `{"data":"` + strings.Repeat("x", n) + `"}` }
	channels := make([]string, 101)
	for i := range channels {
		channels[i] = spec(fmt.Sprint("c", i), "{}")
	}
	for _, c := range []struct {
		body         string
		status, code int
	}{
		{"[]", 400, 40000},
		{"{", 400, 40000},
		{spec("c", ""), 400, 40000},
		{"[" + strings.Join(channels, ",") + "]", 400, 40000},
		{spec("c", "{}") + strings.Repeat(" ", 2<<20), 413, 41300},
		{spec("c", data(32768)+","+data(32769)), 201, 40009},
		{spec(":c", "{}"), 201, 40010},
		{spec("c", `{"data":"?","encoding":"utf-8/base64"}`), 201, 40013},
		{spec("c", `{"id":"a"},{"id":"b"}`), 201, 40031},
		{spec("c", `{"id":"a:0"},{"id":"a:2"}`), 201, 40031},
		{spec("c", `{},{"id":"a:1"}`), 201, 40031},
		{spec("c", `{"extras":{"other":{}}}`), 201, 40032},
		{spec("c", `{"extras":{"headers":{"a":[1]}}}`), 201, 40032},
		{spec("c", strings.Repeat("{},", 1000)+"{}"), 201, 40034},
	} {
		f := start(t, Rates{})
		status, answer := f.post(Key, batchPath, c.body)
		assert.Equal(t, c.status, status, c.code)
		assert.Contains(t, answer, fmt.Sprintf(`"code":%d`, c.code))
		assert.Empty(t, f.Messages())
	}

	f := start(t, Rates{})
	status, _ := f.post("wrong.key:secret", batchPath, spec("c", "{}"))
	assert.Equal(t, http.StatusUnauthorized, status)
	f.post(Key, batchPath, "["+strings.Join(channels[1:], ",")+"]")
	f.post(Key, batchPath, spec("c", data(65536)))
	assert.Len(t, f.Messages(), 101, "the limits themselves are allowed")
}

func TestBothAnswerFormats(t *testing.T) {
	f := start(t, Rates{})
	const failure = `{"channel":":b","error":{"code":40010,"statusCode":400,"message":"Bad Request: :b"}}`
	body := "[" + spec("a", `{"id":"x:0"}`) + "," + spec(":b", "{}") + "]"

	status, answer := f.post(Key, batchPath, body)
	assert.Equal(t, http.StatusCreated, status)
	assert.JSONEq(t, `[{"successCount":1,"failureCount":0,"results":[{"channel":"a","messageId":"x:0"}]},
		{"successCount":0,"failureCount":1,"results":[`+failure+`]}]`, answer)

	status, answer = f.post(Key, "/messages", body)
	assert.Equal(t, http.StatusBadRequest, status)
	assert.JSONEq(t, `{"error":{"code":40020,"statusCode":400,"message":"Bad Request: the request"},
		"batchResponse":[{"channel":"a","messageId":"x:0"},`+failure+`]}`, answer)
}

func TestARepeatedIDIsDroppedForTwoMinutes(t *testing.T) {
	f := start(t, Rates{})
	f.post(Key, batchPath, spec("c", `{"id":"a:0"}`))
	f.elapsed.Store(int64(2*time.Minute - 1))
	f.post(Key, batchPath, spec("c", `{"id":"a:0"},{"id":"a:1"}`))
	assert.Len(t, f.Messages(), 1, "a spec is dropped as a unit")
	f.elapsed.Add(1)
	f.post(Key, "/channels/c/messages", `{"id":"a:0"}`)
	assert.Len(t, f.Messages(), 2)
}

func TestRates(t *testing.T) {
	for code, rates := range map[int]Rates{
		42913: {ChannelPublishes: 2}, 42914: {ChannelBytes: 8}, 42917: {Messages: 4}, 42918: {Requests: 2},
	} {
		f := start(t, rates)
		body := spec("c", `{"data":"ab"},{"data":"cd"}`)
		for range 3 {
			f.post(Key, batchPath, body)
		}
		f.elapsed.Store(int64(time.Second))
		f.post(Key, batchPath, body)
		assert.Equal(t, map[int]int{code: 1}, f.Stats().Refusals)
		assert.Len(t, f.Messages(), 6)
	}
}
