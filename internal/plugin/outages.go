package plugin

import (
	"reflect"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/service"
)

// Outages are the idle outputs of one stream whose sinks are down. Benthos asks
// an output how it is only by writing to it, so an input fails /ready for them.
type Outages struct {
	mu        sync.Mutex
	causes    map[*idleWatch]error
	listeners map[chan<- struct{}]bool
}

type outagesKey struct{ stream string }

// OutagesOf returns the Outages of the stream that res belongs to.
func OutagesOf(res *service.Resources) *Outages {
	shared, _ := res.GetOrSetGeneric(outagesKey{streamOf(res)},
		&Outages{causes: map[*idleWatch]error{}, listeners: map[chan<- struct{}]bool{}})
	return shared.(*Outages)
}

// streamOf reads the stream's name, for which Benthos has no call. It is empty
// outside streams mode. Should Benthos move the field, all streams share their outages.
func streamOf(res *service.Resources) string {
	value := reflect.ValueOf(res)
	for _, field := range []string{"mgr", "stream"} {
		for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
			value = value.Elem()
		}
		if value.Kind() != reflect.Struct {
			return ""
		}
		value = value.FieldByName(field)
	}
	if value.Kind() != reflect.String {
		return ""
	}
	return value.String()
}

// Listen signals wake, without waiting, each time a sink is found down. Sinks
// are tried only while someone listens.
func (o *Outages) Listen(wake chan<- struct{}) (stop func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.listeners[wake] = true
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.listeners, wake)
	}
}

// Cause returns what is wrong with one of the sinks, or nil.
func (o *Outages) Cause() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, cause := range o.causes {
		return cause
	}
	return nil
}

func (o *Outages) heard() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.listeners) > 0
}

func (o *Outages) begin(w *idleWatch, cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.causes[w] = cause
	for wake := range o.listeners {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

func (o *Outages) end(w *idleWatch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.causes, w)
}
