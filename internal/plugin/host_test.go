package plugin

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAClosingGateWaitsThenCancels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gate
		enter := func(work time.Duration) (cause chan error) {
			cause = make(chan error, 1)
			go func() {
				ctx, leave, err := g.Enter(t.Context(), t.Context())
				require.NoError(t, err)
				defer leave()
				Sleep(ctx, work)
				cause <- context.Cause(ctx)
			}()
			synctest.Wait()
			return cause
		}
		quick, slow := enter(time.Second), enter(time.Hour)
		assert.True(t, g.Close(time.Minute))
		assert.NoError(t, <-quick)
		assert.ErrorIs(t, <-slow, ErrPaused)

		later := enter(0)
		assert.Empty(t, later)
		g.Open()
		assert.NoError(t, <-later)

		_, leave, _ := g.Enter(t.Context(), t.Context())
		defer leave()
		assert.False(t, g.Close(time.Minute), "an attempt has not left")
		ended, end := context.WithCancel(t.Context())
		end()
		_, _, err := g.Enter(ended, t.Context())
		assert.ErrorIs(t, err, ErrAbandoned)
	})
}

func TestInputsStayWithinOneBudgetAndEachHasItsShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, held := &Memory{Limit: 1000}, make([]int64, rapid.IntRange(1, 10).Draw(t, "inputs"))
		for range held {
			m.Join()
		}
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(held)-1), 1, 30).Draw(t, "turns") {
			if rapid.IntRange(0, 3).Draw(t, "writes") == 0 {
				m.Spend(-held[i])
				held[i] = 0
			}
			for ; !m.Denies(held[i]); held[i]++ {
				m.Spend(1)
			}
			assert.GreaterOrEqual(t, held[i], m.Share())
			assert.LessOrEqual(t, m.used.Load(), m.Limit)
		}
	})
}
