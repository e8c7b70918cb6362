package plugin

import (
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/record"
)

// Streams holds the status of each pipeline in one Benthos, by the stream's name.
// That is empty under "run", and for resources that streams share.
type Streams struct {
	mu      sync.Mutex
	byName  map[string]*status.Status
	checked map[string]record.Checked
	// answersReady is set if the program answers /ready from the statuses.
	answersReady atomic.Bool
	hasInput     atomic.Bool
}

type streamsKey struct{}

// StreamsOf returns the Streams of the Benthos that res belongs to.
func StreamsOf(res *service.Resources) *Streams {
	shared, _ := res.GetOrSetGeneric(streamsKey{}, &Streams{byName: map[string]*status.Status{}, checked: map[string]record.Checked{}})
	return shared.(*Streams)
}

// Reports returns each stream's status. One with no component of ours has none.
func (s *Streams) Reports() map[string]status.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	reports := make(map[string]status.Report, len(s.byName))
	for name, each := range s.byName {
		reports[name] = each.Report()
	}
	return reports
}

// AnswerReady says that the program answers /ready from Reports, so components
// need not feign a lost connection. It must come before they are built.
func (s *Streams) AnswerReady() { s.answersReady.Store(true) }

// HasInput reports whether one of our inputs was built, which has offsets to
// commit before the program exits.
func (s *Streams) HasInput() bool { return s.hasInput.Load() }

// SetChecked tells a stream's components what the checks have shown of it. Call it
// again before the stream is replaced.
func (s *Streams) SetChecked(stream string, checked record.Checked) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checked[stream] = checked
}

// ForgetChecks takes back every SetChecked, as when a shared resource is replaced.
func (s *Streams) ForgetChecks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.checked)
}

// CheckedOf returns what tells how far the pipeline of res is checked at the moment.
func CheckedOf(res *service.Resources) func() record.Checked {
	s := StreamsOf(res)
	stream, _ := placeOf(res)
	return func() record.Checked {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.checked[stream]
	}
}

func (s *Streams) status(name string) *status.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[name] == nil {
		s.byName[name] = status.New()
	}
	return s.byName[name]
}

// join adds a component to the status of its pipeline.
func join(res *service.Resources, componentType, name string, state status.State) *status.Reporter {
	stream, path := placeOf(res)
	c := status.Component{Name: "the " + name + " " + componentType, Path: path, Label: res.Label()}
	return StreamsOf(res).status(stream).Join(c, state, func() func(from, to status.Report) { return publisher(res) })
}

// StartingAlone returns a Reporter that holds a processor's stream in the state
// starting, if it is one of many in the process. A processor must then not wait in
// its constructor, which would keep the other streams from being built.
func StartingAlone(res *service.Resources, name string) (_ *status.Reporter, oneOfMany bool) {
	if stream, _ := placeOf(res); stream == "" && !HostOf(res).Attached() {
		return nil, false
	}
	return join(res, "processor", name, status.Starting), true
}

// publisher returns what shows each change of state in the metrics and the log.
func publisher(res *service.Resources) func(from, to status.Report) {
	log, gauge := res.Logger(), res.Metrics().NewGauge("nekton_pipeline_state", "state")
	return func(from, to status.Report) {
		for _, state := range status.States {
			if state == to.State {
				gauge.Set(1, string(state))
			} else {
				gauge.Set(0, string(state))
			}
		}
		switch {
		case to.State == status.Failed:
			LogFailure(log, to.Cause)
			if handle := fatalHandler.Load(); handle != nil {
				(*handle)(to.Cause)
			}
		case to.State == status.Waiting:
			log.Warnf("The pipeline is %v", to)
		case to.State == status.Running && from.State == status.Waiting:
			log.Infof("The pipeline is no longer waiting, after %s", time.Since(from.Since).Round(time.Second))
		}
	}
}

// LogFailure says why a pipeline has failed.
func LogFailure(log *service.Logger, cause error) {
	LogHidden(log, cause)
	log.Errorf("Stopped: %v", cause)
}

var fatalHandler atomic.Pointer[func(error)]

// OnFatal sets what to call when a pipeline fails. Plugins never end the process
// themselves.
func OnFatal(handle func(error)) { fatalHandler.Store(&handle) }

// placeOf reads a component's stream and its path there, for which Benthos has no
// call. Should Benthos move the fields, all streams share one status.
func placeOf(res *service.Resources) (stream, path string) {
	manager := reflect.Indirect(reflect.ValueOf(res).Elem().FieldByName("mgr").Elem())
	if name := manager.FieldByName("stream"); name.Kind() == reflect.String {
		stream = name.String()
	}
	var segments []string
	if list := manager.FieldByName("componentPath"); list.Kind() == reflect.Slice {
		for i := range list.Len() {
			segments = append(segments, list.Index(i).String())
		}
	}
	return stream, strings.Join(segments, ".")
}
