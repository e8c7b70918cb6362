package hbase

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/fault"
)

var (
	// ErrNoTable says that no region of the table is listed.
	ErrNoTable = errors.New("the table does not exist")
	// ErrDisabled says that the table is disabled, or is being so.
	ErrDisabled = errors.New("the table is disabled")
)

// Throttled reports whether a quota on the rate of requests refused one.
func Throttled(err error) bool { return is(err, throttling) }

// Permanent reports whether retrying cannot help, so that an operator must act.
func Permanent(err error) bool { return reactionTo(err) == giveUp }

// reaction is what a failure calls for, from the mildest up.
type reaction int

const (
	relocate reaction = iota
	backOff
	shrink
	relocateOnce // a stale location could explain it, but only the first time
	giveUp
)

// An exception is named by its Java class, without the package and the suffix
// "Exception".
const (
	accessDenied      = "AccessDenied"
	noSuchFamily      = "NoSuchColumnFamily"
	notServing        = "NotServingRegion"
	throttling        = "RpcThrottling"
	spaceLimiting     = "SpaceLimiting"
	quotaExceeded     = "QuotaExceeded"
	notRunningYet     = "ServerNotRunningYet"
	namespaceNotFound = "NamespaceNotFound"
	namespaceExists   = "NamespaceExist"
	tableExists       = "TableExists"
)

var reactions = map[string]reaction{
	notServing: relocate, "RegionMoved": relocate, "RegionOpening": relocate, "WrongRegion": relocate,
	notRunningYet: relocate, "RegionServerAborted": relocate, "RegionServerStopped": relocate, "MasterStopped": relocate,
	"UnknownRegion": relocate, "UnknownScanner": relocate, "ScannerReset": relocate, "TableNotEnabled": relocate,
	"TableNotFound": relocate,

	"RegionTooBusy": backOff, "CallQueueTooBig": backOff, "CallDropped": backOff, "PleaseHold": backOff,
	// HBase marks the last two as final, but they pass once space is freed or the quota is raised.
	throttling: backOff, spaceLimiting: backOff, quotaExceeded: backOff,

	"RequestTooBig": shrink, "MultiActionResultTooLarge": shrink,

	"FailedSanityCheck": relocateOnce,

	noSuchFamily: giveUp, accessDenied: giveUp, "DoNotRetryIO": giveUp, "Constraint": giveUp,
	"FatalConnection": giveUp, "BadAuth": giveUp, "WrongVersion": giveUp, "UnsupportedCellCodec": giveUp,
}

// exception is a server's refusal. It keeps none of the server's text, which
// may quote row keys.
type exception struct {
	name     string
	reaction reaction
	advice   string
	// unclear is set if neither its name nor the server says whether it is final.
	unclear bool
}

func (e *exception) Error() string {
	return fmt.Sprintf("the server answered %.80sException%s", e.name, e.advice)
}

func newException(class, text string, doNotRetry bool) *exception {
	e := &exception{name: strings.TrimSuffix(class[strings.LastIndexByte(class, '.')+1:], "Exception")}
	var known bool
	if e.reaction, known = reactions[e.name]; !known && doNotRetry {
		e.reaction = giveUp
	}
	switch {
	case e.name == accessDenied:
		e.advice = ": the user lacks a permission"
	case e.name == noSuchFamily:
		e.advice = ": the table lacks the column family"
	case e.name == throttling:
		e.advice = ": over quota; a throttle limits the rate of requests"
	case e.name == spaceLimiting:
		e.advice = ": over quota; the table or its namespace has used up its space"
	case e.name == quotaExceeded:
		e.advice = ": over quota; the namespace may be at its limit of tables or regions"
	case e.reaction == giveUp && strings.Contains(text, "exceeds limit"):
		e.advice = ": a cell is larger than its hbase.server.keyvalue.maxsize"
	case e.reaction == giveUp && strings.Contains(text, "read only"):
		e.advice = ": the table is read-only"
	case e.reaction >= relocateOnce:
		e.advice = "; its log may say why"
	}
	return e
}

func callException(m wire.Message) *exception {
	return newException(m.Text(wire.ExceptionClass), m.Text(wire.ExceptionTrace), m.Bool(wire.ExceptionDoNotRetry))
}

// actionException reads the failure of a region or an action within a Multi.
func actionException(pair wire.Message) *exception {
	e := newException(pair.Text(wire.PairName), pair.Text(wire.PairValue), false)
	_, known := reactions[e.name]
	e.unclear = !known
	return e
}

func exceptionIn(header wire.Message) error {
	if !header.Has(wire.ResponseException) {
		return nil
	}
	return callException(header.Get(wire.ResponseException))
}

// is reports whether err is the exception of this name.
func is(err error, name string) bool {
	e, ok := errors.AsType[*exception](err)
	return ok && e.name == name
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

func permanent(err error) error { return permanentError{err} }

func reactionTo(err error) reaction {
	if _, ok := errors.AsType[permanentError](err); ok || fault.KindOf(err) == fault.KindFatal || fault.LastingTLS(err) {
		return giveUp
	}
	if e, ok := errors.AsType[*exception](err); ok {
		return e.reaction
	}
	return relocate
}
