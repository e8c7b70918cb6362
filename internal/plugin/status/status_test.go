package status

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheGravestReportWinsAndEveryChangeIsHeard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := New()
		var heard State
		observer := func() func(from, to Report) { return func(_, to Report) { heard = to.State } }
		model := map[*Reporter]State{}
		var reporters []*Reporter
		for range 3 {
			r := s.Join(Component{}, Starting, observer)
			model[r], reporters = Starting, append(reporters, r)
		}
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			r := reporters[rapid.IntRange(0, 2).Draw(t, "reporter")]
			if state := rapid.SampledFrom([]State{"", Starting, Running, Waiting, Failed}).Draw(t, "state"); state == "" {
				r.Clear()
				delete(model, r)
			} else if r.Set(state, errors.New("why")); model[r] != Failed {
				model[r] = state
			}
			want := Finished
			for _, state := range []State{Running, Starting, Waiting, Failed} {
				if slices.Contains(slices.Collect(maps.Values(model)), state) {
					want = state
				}
			}
			require.Equal(t, want, s.Report().State)
			require.Equal(t, want, heard)
		}
	})
}

func unobserved() func(from, to Report) { return func(_, _ Report) {} }

func TestAWaitShowsOnlyIfItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New()
		batch := s.Join(Component{Name: "the ems output"}, Running, unobserved).Another()
		batch.WaitAfter(2*time.Second, errors.New("a hiccup"))
		time.Sleep(time.Second)
		batch.Clear()
		time.Sleep(time.Minute)
		assert.Equal(t, Running, s.Report().State)

		began := time.Now()
		troubled, cancel := s.Until(t.Context(), Report.Troubled)
		defer cancel()
		batch.WaitAfter(2*time.Second, errors.New("first"))
		time.Sleep(time.Second)
		batch.WaitAfter(2*time.Second, errors.New("latest"))
		<-troubled.Done()
		assert.Equal(t, 2*time.Second, time.Since(began))
		assert.Equal(t, began, s.Report().Since)
		assert.Equal(t, "waiting: the ems output: latest", s.Report().String())
	})
}

func TestTheFirstFailureIsTheCauseUntilThePipelineIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New()
		input, output := s.Join(Component{}, Running, unobserved), s.Join(Component{}, Running, unobserved)
		output.Set(Failed, errors.New("first"))
		time.Sleep(time.Second)
		input.Set(Failed, errors.New("second"))
		output.Set(Running, nil)
		assert.Equal(t, "failed: first", s.Report().String())

		input.Leave(Stopped)
		output.Leave(Finished)
		assert.Equal(t, Stopped, s.Report().State)
		s.Join(Component{}, Starting, unobserved)
		assert.Equal(t, Starting, s.Report().State)
	})
}

func TestAVagueReportDoesNotHideACause(t *testing.T) {
	s, refused := New(), errors.New("refused")
	s.Reporter(Component{Vague: true}).Set(Waiting, errors.New("slow"))
	s.Reporter(Component{}).Set(Waiting, refused)
	assert.Equal(t, refused, s.Report().Cause)
}
