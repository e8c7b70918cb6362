package kerberos

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"

	"github.com/nekton/nekton/internal/fault"
)

const (
	kdcPort = "88"
	// kdcTimeout is how long one KDC may take before the next is asked.
	kdcTimeout = 4 * time.Second
	// maxReplyBytes is far above a ticket that lists a user's groups.
	maxReplyBytes    = 1 << 20
	maxDatagramBytes = 64 << 10
)

// kdc is one way to reach a key distribution centre.
type kdc struct{ network, address string }

// lastAnswered holds the kdc that each realm last answered from. It is asked first, so
// that one which is down delays only one request.
var lastAnswered sync.Map

// send returns the first reply from one of a realm's KDCs. A refusal is a messages.KRBError.
func (c config) send(ctx context.Context, realm string, request []byte) ([]byte, error) {
	kdcs, err := c.kdcs(ctx, realm)
	if err != nil {
		return nil, err
	}
	if last, ok := lastAnswered.Load(realm); ok {
		if i := slices.Index(kdcs, last.(kdc)); i > 0 {
			kdcs = slices.Concat(kdcs[i:], kdcs[:i])
		}
	}
	var failures []string
	for _, k := range kdcs {
		reply, err := k.send(ctx, request)
		refusal, refused := errors.AsType[messages.KRBError](err)
		if err == nil || refused && refusal.ErrorCode != errorcode.KDC_ERR_SVC_UNAVAILABLE && refusal.ErrorCode != errorcode.KRB_ERR_RESPONSE_TOO_BIG {
			lastAnswered.Store(realm, k)
			return reply, err
		}
		if k.network == kdcs[0].network { // the other would repeat the list
			failures = append(failures, err.Error())
		}
	}
	return nil, fault.Transient(fmt.Errorf("no KDC of %s answers: %s", realm, strings.Join(failures, "; ")))
}

// kdcs lists TCP first. A reply is often too large for UDP, and only TCP shows at once
// that a KDC is down.
func (c config) kdcs(ctx context.Context, realm string) (kdcs []kdc, err error) {
	addresses := c.listedKDCs(realm)
	if len(addresses) == 0 && c.allows("dns_lookup_kdc") {
		if addresses, err = lookUpKDCs(ctx, realm); err != nil {
			return nil, fault.Transient(fmt.Errorf("%s lists no kdc for the realm %s, and DNS does not answer: %w", c.source, realm, err))
		}
	}
	if len(addresses) == 0 {
		return nil, fault.Fatal(fmt.Errorf("no KDC is known for the realm %s; check its spelling, which is usually in capitals, or give it a kdc under [realms] in %s", realm, c.source))
	}
	networks := []string{"tcp", "udp"}
	if c.setting("udp_preference_limit") == "1" { // the usual way to say "never UDP"
		networks = networks[:1]
	}
	for _, network := range networks {
		for _, address := range addresses {
			if strings.Contains(address, "://") {
				return nil, fault.Fatal(fmt.Errorf("%s names a KDC proxy for the realm %s, which nekton cannot use; name the KDC itself", c.source, realm))
			}
			kdcs = append(kdcs, kdc{network, address})
		}
	}
	return kdcs, nil
}

func (c config) listedKDCs(realm string) (addresses []string) {
	for _, line := range c.all("realms", realm, "kdc") {
		for address := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
			address = strings.TrimPrefix(strings.TrimPrefix(address, "tcp/"), "udp/") // Heimdal's notation
			if _, _, err := net.SplitHostPort(address); err != nil {
				address = net.JoinHostPort(strings.Trim(address, "[]"), kdcPort)
			}
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// lookUpKDCs returns no error if DNS says that there are none.
func lookUpKDCs(ctx context.Context, realm string) (addresses []string, _ error) {
	for _, network := range []string{"tcp", "udp"} {
		_, records, err := net.DefaultResolver.LookupSRV(ctx, "kerberos", network, realm+".")
		for _, record := range records {
			addresses = append(addresses, net.JoinHostPort(record.Target, strconv.Itoa(int(record.Port))))
		}
		if len(addresses) > 0 {
			break
		}
		if lookup, ok := errors.AsType[*net.DNSError](err); ok && !lookup.IsNotFound {
			return nil, err
		}
	}
	return addresses, nil
}

func (k kdc) send(ctx context.Context, request []byte) (reply []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, kdcTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, k.network, k.address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	if k.network == "tcp" {
		reply, err = overStream(conn, request)
	} else {
		reply, err = overDatagram(conn, request)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.address, err)
	}
	if refusal := new(messages.KRBError); refusal.Unmarshal(reply) == nil {
		return nil, *refusal
	}
	return reply, nil
}

func overStream(conn net.Conn, request []byte) ([]byte, error) {
	if _, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(request))), request...)); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxReplyBytes {
		return nil, errNotKerberos
	}
	reply := make([]byte, size)
	_, err := io.ReadFull(conn, reply)
	return reply, err
}

func overDatagram(conn net.Conn, request []byte) ([]byte, error) {
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	reply := make([]byte, maxDatagramBytes)
	n, err := conn.Read(reply)
	return reply[:n], err
}
