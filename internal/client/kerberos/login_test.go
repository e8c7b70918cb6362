package kerberos

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/fault"
)

// hourly gives TGTs that last an hour, or its error.
type hourly struct {
	calls atomic.Int32
	err   atomic.Pointer[error]
}

func (h *hourly) tgt(context.Context, config, *ticket) (*ticket, error) {
	if h.calls.Add(1); h.err.Load() != nil {
		return nil, *h.err.Load()
	}
	return newTicket(ticketGranter("R", "R"), time.Now(), time.Hour), nil
}

func (l *Login) currentTGT(ctx context.Context) (*ticket, error) {
	return l.fill(ctx, &l.tgt, (*ticket).usable, l.logIn)
}

func TestATGTIsKeptFreshAndBridgesAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := new(hourly)
		var warnings atomic.Int32
		l := &Login{configFile: os.DevNull, credentials: source, warn: func(string, ...any) { warnings.Add(1) }}
		source.err.Store(new(fatalf("wrong")))
		_, err := l.currentTGT(t.Context())
		assert.Equal(t, fault.KindFatal, fault.KindOf(err), "it has never worked")

		source.err.Store(nil)
		time.Sleep(retryPause)
		var clients sync.WaitGroup
		for range 100 {
			clients.Go(func() {
				_, err := l.currentTGT(t.Context())
				assert.NoError(t, err)
			})
		}
		clients.Wait()
		assert.EqualValues(t, 2, source.calls.Load())
		time.Sleep(10*time.Hour + time.Minute)
		assert.EqualValues(t, 2+20, source.calls.Load(), "twice in each lifetime, though nobody asks")

		source.err.Store(new(fatalf("wrong")))
		time.Sleep(50 * time.Minute)
		_, err = l.currentTGT(t.Context())
		assert.NoError(t, err)
		time.Sleep(time.Hour)
		_, err = l.currentTGT(t.Context())
		assert.Equal(t, fault.KindTransient, fault.KindOf(err), "it has worked before")
		assert.EqualValues(t, 1, warnings.Load())

		source.err.Store(nil)
		time.Sleep(retryPause)
		_, err = l.currentTGT(t.Context())
		assert.NoError(t, err)
		l.update(func() { l.refresh.Stop() })
	})
}

func TestALoginIsSharedUntilNothingRefersToIt(t *testing.T) {
	settings := Settings{Keytab: t.TempDir(), ConfigFile: os.DevNull}
	l := shared(settings)
	assert.Same(t, l, shared(settings))
	assert.NotSame(t, l, shared(Settings{Keytab: "other"}))
	l.scheduleRefresh(newTicket(ticketGranter("R", "R"), time.Now(), time.Hour))
	dropped := weak.Make(l)
	runtime.GC()
	assert.Nil(t, dropped.Value())
}

// startRefusingKDC demands preauthentication, and then answers with code.
func startRefusingKDC(t *testing.T, code int32) (address string, attempts *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	attempts = new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			var size uint32
			var request messages.ASReq
			_ = binary.Read(conn, binary.BigEndian, &size)
			data, _ := io.ReadAll(io.LimitReader(conn, int64(size)))
			refusal := messages.NewKRBError(mover.wireName(), "R", errorcode.KDC_ERR_PREAUTH_REQUIRED, "")
			if request.Unmarshal(data) == nil && len(request.PAData) > 0 {
				refusal.ErrorCode = code
				attempts.Add(1)
			}
			reply, _ := refusal.Marshal()
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...))
			conn.Close()
		}
	}()
	return listener.Addr().String(), attempts
}

func realmWith(t *testing.T, kdcs string) config {
	return parsed(t, fmt.Sprintf("[libdefaults]\ndns_lookup_kdc = false\nudp_preference_limit = 1\n[realms]\nR = {\nkdc = %s\n}", kdcs))
}

func TestARefusedKeyIsNotTriedAgainUntilTheKeytabChanges(t *testing.T) {
	address, attempts := startRefusingKDC(t, errorcode.KDC_ERR_PREAUTH_FAILED)
	dir := t.TempDir()
	file := new(keytabFile)
	for version := range uint8(2) {
		file.path = writeFile(t, dir, "keytab", newKeytab(t, 1+version, mover))
		for range 5 {
			_, err := file.tgt(t.Context(), realmWith(t, address), nil)
			assert.ErrorIs(t, err, errWrongKey)
		}
		assert.EqualValues(t, 1+version, attempts.Load())
	}
}

func TestEachKDCIsTried(t *testing.T) {
	unavailable, _ := startRefusingKDC(t, errorcode.KDC_ERR_SVC_UNAVAILABLE)
	answering, _ := startRefusingKDC(t, errorcode.KDC_ERR_KEY_EXPIRED)
	gone, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	gone.Close()
	file := &keytabFile{path: writeFile(t, t.TempDir(), "keytab", newKeytab(t, 1, mover))}
	for _, c := range []struct {
		kdcs, cause string
		kind        fault.Kind
	}{
		{gone.Addr().String() + " " + unavailable + " " + answering, "password has expired", fault.KindFatal},
		{gone.Addr().String() + " " + unavailable, "no KDC of R answers", fault.KindTransient},
		{"", "no KDC is known for the realm R", fault.KindFatal},
		{"https://proxy.invalid/KdcProxy", "a KDC proxy", fault.KindFatal},
	} {
		_, err := file.tgt(t.Context(), realmWith(t, c.kdcs), nil)
		assert.ErrorContains(t, err, c.cause)
		assert.Equal(t, c.kind, fault.KindOf(err), c.cause)
	}
}

func TestOnceAServerHasAcceptedUsAnotherOnesRefusalIsTransient(t *testing.T) {
	l, service := &Login{services: map[target]*slot{}}, Principal{Name: "hbase/_HOST"}
	assert.Equal(t, fault.KindFatal, fault.KindOf(l.Refused(service, "known", assert.AnError)))
	l.accepted(target{service, "first"})
	for _, host := range []string{"known", "new"} {
		assert.Equal(t, fault.KindTransient, fault.KindOf(l.Refused(service, host, assert.AnError)))
	}
}
