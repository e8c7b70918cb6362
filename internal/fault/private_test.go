package fault

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestErrorfHoldsBackUnknownNames(t *testing.T) {
	order, lines, mail := Name("order", 1, true), Name("lines", 2, true), Name("a@example.com", 3, false)
	err := Bad(Errorf("field %v among %v: %w", Path(order, lines, mail), List([]Private{order, mail}), io.EOF))
	assert.ErrorContains(t, err, `field "order.lines".#3 among order and 1 more: EOF (log level debug`)
	assert.ErrorIs(t, err, io.EOF)
	hidden, _ := Hidden(err)
	assert.Equal(t, `field "order.lines.a@example.com" among order, a@example.com: EOF`, hidden)

	assert.Equal(t, Private{`in "a@example.com"`, "in #3"}, Words(Errorf("in %v", mail)))

	err = Errorf("field %v", Path(order, lines))
	assert.EqualError(t, err, `field "order.lines"`)
	_, ok := Hidden(err)
	assert.False(t, ok)
	assert.Equal(t, "1 that no schema names", List([]Private{mail}).String())
}
