package hbase

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nekton/nekton/internal/client/hbase/wire"
	"github.com/nekton/nekton/internal/fault"
)

// ErrNoTable says that no region of the table is listed.
var ErrNoTable = errors.New("the table does not exist")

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
	notRunningYet     = "ServerNotRunningYet"
	namespaceNotFound = "NamespaceNotFound"
	namespaceExists   = "NamespaceExist"
	tableExists       = "TableExists"
)

var reactions = map[string]reaction{
	"NotServingRegion": relocate, "RegionMoved": relocate, "RegionOpening": relocate, "WrongRegion": relocate,
	notRunningYet: relocate, "RegionServerAborted": relocate, "RegionServerStopped": relocate, "MasterStopped": relocate,
	"UnknownRegion": relocate, "UnknownScanner": relocate, "ScannerReset": relocate, "TableNotEnabled": relocate,
	"TableNotFound": relocate,

	"RegionTooBusy": backOff, "CallQueueTooBig": backOff, "CallDropped": backOff, "RpcThrottling": backOff, "PleaseHold": backOff,

	"RequestTooBig": shrink, "MultiActionResultTooLarge": shrink,

	"FailedSanityCheck": relocateOnce,

	"NoSuchColumnFamily": giveUp, accessDenied: giveUp, "DoNotRetryIO": giveUp, "Constraint": giveUp,
	"FatalConnection": giveUp, "BadAuth": giveUp, "WrongVersion": giveUp, "UnsupportedCellCodec": giveUp,
}

// exception is a server's refusal. It keeps none of the server's text, which
// may quote row keys.
type exception struct {
	name     string
	reaction reaction
	advice   string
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
	case e.name == "NoSuchColumnFamily":
		e.advice = ": the table lacks the column family"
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
	return newException(pair.Text(wire.PairName), pair.Text(wire.PairValue), false)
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
	if _, ok := errors.AsType[permanentError](err); ok || fault.LastingTLS(err) {
		return giveUp
	}
	if e, ok := errors.AsType[*exception](err); ok {
		return e.reaction
	}
	return relocate
}
