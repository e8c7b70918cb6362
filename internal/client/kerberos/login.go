package kerberos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"
	"weak"

	"golang.org/x/sync/singleflight"

	"github.com/nekton/nekton/internal/fault"
)

const (
	// exchangeTimeout bounds all that it takes to get one ticket.
	exchangeTimeout = time.Minute
	// retryPause is how long a failure answers for the KDC, however many clients ask.
	retryPause = time.Second
)

// Settings say who logs in, and how. With neither a keytab nor a cache, the user's
// default cache is read.
type Settings struct {
	Principal                           Principal // zero for the one in the keytab or the cache
	Keytab, CredentialCache, ConfigFile string
}

// credentials are a keytab or a credential cache.
type credentials interface {
	// tgt returns the best TGT there is, given the one that is held, which may be nil.
	tgt(ctx context.Context, c config, held *ticket) (*ticket, error)
}

// Login holds a principal's tickets, and keeps its TGT fresh for as long as anything
// refers to it. It is safe for concurrent use.
//
// Its errors have a kind. What would be fatal is transient if the same thing has worked
// before: keys change at the KDC before the new keytab arrives, and clocks come back.
type Login struct {
	configFile  string
	credentials credentials // used by one flight at a time
	flights     singleflight.Group

	mu       sync.Mutex
	tgt      slot
	services map[target]*slot
	// acceptedBy has the services of which any server has accepted a ticket.
	acceptedBy map[Principal]bool
	refresh    *time.Timer
	warn       func(format string, args ...any) // nil for none
	warnedOf   *ticket
}

// target is a service on one host.
type target struct {
	service Principal
	host    string
}

// slot is where one ticket is kept.
type slot struct {
	ticket   *ticket
	worked   bool // a TGT has been had, or a server of the same service has accepted a ticket
	failure  error
	failedAt time.Time
}

var logins = struct {
	sync.Mutex
	bySettings map[Settings]weak.Pointer[Login]
	// ofCaches stay for good, since a ticket that they have renewed is nowhere else.
	ofCaches []*Login
}{bySettings: map[Settings]weak.Pointer[Login]{}}

// shared returns the process's one Login for these settings.
func shared(s Settings) *Login {
	logins.Lock()
	defer logins.Unlock()
	if l := logins.bySettings[s].Value(); l != nil {
		return l
	}
	maps.DeleteFunc(logins.bySettings, func(_ Settings, l weak.Pointer[Login]) bool { return l.Value() == nil })
	l := &Login{configFile: s.ConfigFile, credentials: cacheFile{s.CredentialCache, s.Principal}, services: map[target]*slot{}}
	if s.Keytab != "" {
		l.credentials = &keytabFile{path: s.Keytab, principal: s.Principal}
	} else {
		logins.ofCaches = append(logins.ofCaches, l)
	}
	logins.bySettings[s] = weak.Make(l)
	return l
}

// Principal returns whom the Login has logged in as, or "" before it has.
func (l *Login) Principal() string {
	if tgt := l.read(&l.tgt).ticket; tgt != nil {
		return tgt.client.String()
	}
	return ""
}

func (l *Login) read(s *slot) slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	return *s
}

func (l *Login) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *Login) slotFor(to target) (s *slot) {
	l.update(func() {
		if l.services[to] == nil {
			l.services[to] = &slot{worked: l.acceptedBy[to.service]}
		}
		s = l.services[to]
	})
	return s
}

// ticketFor returns a usable ticket to a server.
func (l *Login) ticketFor(ctx context.Context, to target) (*ticket, error) {
	s := l.slotFor(to)
	return l.fill(ctx, s, (*ticket).usable, func(ctx context.Context, c config) (*ticket, error) {
		tgt, err := l.fill(ctx, &l.tgt, (*ticket).usable, l.logIn)
		if err != nil {
			return nil, err
		}
		t, err := c.findTicket(ctx, tgt, to.service, to.host)
		if errors.Is(err, errStaleTGT) {
			expired := *tgt
			expired.end = expired.start
			l.update(func() { l.tgt.ticket = &expired })
		}
		if err != nil {
			return nil, fmt.Errorf("%s gets no ticket to %s: %w", tgt.client, to.host, err)
		}
		return t, nil
	})
}

// fill returns a slot's ticket if that is good, and otherwise gets another. Callers who
// ask at the same time share one request, which outlives any that gives up.
func (l *Login) fill(ctx context.Context, s *slot, good func(*ticket) bool, get func(context.Context, config) (*ticket, error)) (*ticket, error) {
	if t := l.read(s).ticket; good(t) {
		return t, nil
	}
	flight := l.flights.DoChan(fmt.Sprintf("%p", s), func() (any, error) {
		switch now := l.read(s); {
		case good(now.ticket):
			return now.ticket, nil
		case time.Since(now.failedAt) < retryPause:
			return nil, now.failure
		}
		t, err := l.withConfig(get)
		l.update(func() { err = s.store(t, err) })
		return t, err
	})
	select {
	case result := <-flight:
		t, _ := result.Val.(*ticket)
		return t, result.Err
	case <-ctx.Done():
		return nil, fault.Transient(fmt.Errorf("waiting for the KDC: %w", context.Cause(ctx)))
	}
}

// withConfig reads krb5.conf afresh, so that a KDC can move.
func (l *Login) withConfig(get func(context.Context, config) (*ticket, error)) (*ticket, error) {
	c, err := readConfig(l.configFile)
	if err != nil {
		return nil, fatalf("cannot read the Kerberos configuration: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), exchangeTimeout)
	defer cancel()
	return get(ctx, c)
}

// store keeps an outcome, and returns its error with the kind that it has here.
func (s *slot) store(t *ticket, err error) error {
	if err == nil {
		s.ticket = t
		return nil
	}
	s.failure, s.failedAt = s.classify(err), time.Now()
	return s.failure
}

func (s *slot) classify(err error) error {
	if s.worked || fault.KindOf(err) != fault.KindFatal {
		return fault.Transient(err)
	}
	return fault.Fatal(err)
}

func (l *Login) logIn(ctx context.Context, c config) (*ticket, error) {
	tgt, err := l.credentials.tgt(ctx, c, l.read(&l.tgt).ticket)
	if err == nil {
		l.update(func() { l.tgt.worked = true })
		l.scheduleRefresh(tgt)
	}
	return tgt, err
}

// scheduleRefresh has the TGT replaced when it is due, even if nothing connects: one from
// a cache cannot be renewed once it has expired. If it is overdue, that is tried again and
// again while it lasts. The timer does not keep the Login alive.
func (l *Login) scheduleRefresh(tgt *ticket) {
	wait := time.Until(tgt.due())
	if wait <= 0 {
		wait = min(time.Until(tgt.end)/4, time.Minute)
	}
	owner := weak.Make(l)
	l.update(func() {
		if l.refresh != nil {
			l.refresh.Stop()
		}
		l.refresh = time.AfterFunc(max(wait, retryPause), func() {
			if l := owner.Value(); l != nil && time.Now().Before(tgt.end) {
				l.refreshTGT(tgt)
			}
		})
	})
}

// refreshTGT warns once of a failure, which no client may notice for hours.
func (l *Login) refreshTGT(old *ticket) {
	never := func(*ticket) bool { return false }
	_, err := l.fill(context.Background(), &l.tgt, never, l.logIn)
	if err == nil {
		return
	}
	l.scheduleRefresh(old)
	l.update(func() {
		if l.warn != nil && l.warnedOf != old {
			l.warnedOf = old
			l.warn("New connections will have to wait from %s, when the Kerberos ticket expires: %v", old.end.Format(time.RFC3339), err)
		}
	})
}
