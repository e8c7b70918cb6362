package wire

import (
	"bytes"
	"encoding/hex"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCellLayout(t *testing.T) {
	cell := Cell{Row: []byte("r"), Family: []byte("f"), Qualifier: []byte("q"), Value: []byte("v"), Timestamp: 258, Type: PutCell}
	block := cell.Append(nil)
	assert.Equal(t, "00000018"+"0000000f"+"00000001"+"000172"+"0166"+"71"+"0000000000000102"+"04"+"76", hex.EncodeToString(block))
	assert.Len(t, block, CellOverhead+4)
}

func TestFramesSurviveTheTripAndNoPartOfOnePasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 1, 200)
		cells := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Cell {
			return Cell{data.Draw(t, "row"), data.Draw(t, "family"), data.Draw(t, "qualifier"), data.Draw(t, "value"), rapid.Int64().Draw(t, "time"), PutCell}
		}), 1, 5).Draw(t, "cells")
		id, text := rapid.Uint64().Draw(t, "id"), rapid.String().Draw(t, "text")
		sent := Frame{Header: Message{}.AddUint(RequestCallID, id), Body: Message{}.AddString(1, text).AddTrue(2).AddString(1, "again")}
		for _, cell := range cells {
			sent.Cells = cell.Append(sent.Cells)
		}
		whole := append(sent.Head(), sent.Cells...)

		got, err := ReadFrame(bytes.NewReader(whole), len(whole))
		require.NoError(t, err)
		assert.Equal(t, id, got.Header.Uint(RequestCallID))
		assert.Equal(t, []Message{Message(text), Message("again")}, slices.Collect(got.Body.All(1)))
		assert.Equal(t, []bool{true, false}, []bool{got.Body.Bool(2), got.Body.Has(3)})
		parsed, err := ParseCells(got.Cells)
		require.NoError(t, err)
		assert.Equal(t, cells, parsed)

		_, err = ReadFrame(bytes.NewReader(whole[:rapid.IntRange(0, len(whole)-1).Draw(t, "cut")]), len(whole))
		require.Error(t, err)
		_, err = ReadFrame(bytes.NewReader(whole), len(whole)-5)
		require.ErrorIs(t, err, ErrMalformed)
		_, err = ParseCells(got.Cells[:len(got.Cells)-1])
		require.ErrorIs(t, err, ErrMalformed)
	})
}

func FuzzFrame(f *testing.F) {
	seed := Frame{Header: Message{}.AddUint(1, 1), Body: Message{}.AddString(1, "x"), Cells: (&Cell{Row: []byte("r")}).Append(nil)}
	f.Add(append(seed.Head(), seed.Cells...))
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := ReadFrame(bytes.NewReader(data), len(data))
		if err != nil {
			return
		}
		if frame.Header.Uint(1) != 0 || frame.Header.Get(1) != nil {
			require.True(t, frame.Header.Has(1))
		}
		cells, _ := ParseCells(frame.Cells)
		for _, cell := range cells {
			again, err := ParseCells(cell.Append(nil))
			require.NoError(t, err)
			require.Equal(t, []Cell{cell}, again)
		}
	})
}
