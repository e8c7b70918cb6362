package record

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALapsedLeaseIsNeverRenewedAndSendsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := NewLease(time.Now().Add(time.Minute))
		client, server := net.Pipe()
		conn := LeasedConn{Conn: client, Lease: func() *Lease { return lease }}
		received := make(chan []byte)
		go func() {
			all, _ := io.ReadAll(server)
			received <- all
		}()

		time.Sleep(59 * time.Second)
		lease.Renew(time.Now().Add(time.Minute))
		time.Sleep(59 * time.Second)
		_, err := conn.Write([]byte("in time"))
		assert.NoError(t, err)

		time.Sleep(time.Second)
		lease.Renew(time.Now().Add(time.Minute))
		_, err = conn.Write([]byte("too late"))
		assert.ErrorIs(t, err, ErrLeaseLapsed)
		assert.Equal(t, "in time", string(<-received))
	})
}
