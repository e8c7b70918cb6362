package lucene

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/rules/lucene/analysis"
)

// nowhere is the position of a word that does not occur, or not again.
const nowhere = -1

// A document is the working memory for matching one document against a set. It is reused,
// and resetting it takes time in proportion to the document rather than the set.
type document struct {
	scanner
	serial        uint64
	contents      []content // by field
	present       []*field
	firstPosition []int32      // by term
	testResults   []testResult // by word test
	candidates    []uint64     // a bit per query
	cursors       []int32
	interrupt     func() error // see Options
}

// isInterrupted is for the queries that take time in proportion to the document. What
// they answer from then on is discarded.
func (d *document) isInterrupted() bool { return d.interrupt != nil && d.interrupt() != nil }

type testResult struct {
	document uint64
	passed   bool
}

// content is what one field holds.
type content struct {
	pending      []jsontext.Value // values that have yet to be analyzed
	words        analysis.Words
	terms        []int32 // the distinct words that some query names
	nextPosition []int32 // for each such word, where it occurs next
	numbers      [numberKinds][]int64
	beyond       sides
}

func newDocument(b *Builder) *document {
	return &document{
		scanner:       scanner{paths: b.paths, separator: b.options.FieldSeparator, lastSeenIn: make([]uint64, len(b.paths))},
		contents:      make([]content, len(b.fields)),
		firstPosition: slices.Repeat([]int32{nowhere}, b.termCount),
		testResults:   make([]testResult, b.testCount),
		candidates:    make([]uint64, (len(b.queries)+63)/64),
		interrupt:     b.options.Interrupt,
	}
}

func (d *document) read(json []byte) (isObject bool, err error) {
	d.serial++
	if isObject, err = d.scan(json); !isObject {
		return false, err
	}
	for _, v := range d.found {
		if v.field == nil {
			continue
		}
		c := &d.contents[v.field.id]
		if len(c.pending) == 0 {
			d.present = append(d.present, v.field)
		}
		c.pending = append(c.pending, v.value)
	}
	return true, nil
}

func (d *document) reset() {
	for _, f := range d.present {
		c := &d.contents[f.id]
		for _, id := range c.terms {
			d.firstPosition[id] = nowhere
		}
		clear(c.pending)
		c.words.Reset()
		c.pending, c.terms, c.beyond = c.pending[:0], c.terms[:0], 0
		c.numbers[integers], c.numbers[floats] = c.numbers[integers][:0], c.numbers[floats][:0]
	}
	d.present = d.present[:0]
	d.scanner.reset()
}

// content returns a field's words and numbers, analyzing its values on first use.
func (d *document) content(f *field) *content {
	c := &d.contents[f.id]
	if len(c.pending) > 0 {
		d.analyze(f, c)
	}
	return c
}

func (d *document) analyze(f *field, c *content) {
	for _, value := range c.pending {
		c.add(f, value)
	}
	clear(c.pending)
	c.pending = c.pending[:0]
	if len(f.terms) == 0 {
		return
	}
	c.nextPosition = slices.Grow(c.nextPosition[:0], c.words.Len())[:c.words.Len()]
	for position := c.words.Len() - 1; position >= 0; position-- {
		t := f.terms[string(c.words.At(position))]
		if t == nil {
			continue
		}
		if d.firstPosition[t.id] == nowhere {
			c.terms = append(c.terms, t.id)
		}
		c.nextPosition[position], d.firstPosition[t.id] = d.firstPosition[t.id], int32(position)
	}
}

// add takes in a string, number or boolean. One that the declared type cannot hold is absent.
func (c *content) add(f *field, value jsontext.Value) {
	text, isNumber := jsondoc.Text(value), value.Kind() == '0'
	switch {
	case f.declared == Date:
		c.addDate(text, isNumber)
	case f.declared == Integer:
		c.addWholeNumber(text)
	case f.declared == Float:
		c.addFloat(f, text)
	case f.declared != inferred || !isNumber:
		f.analyzer.Append(&c.words, text)
	case bytes.ContainsAny(text, ".eE"):
		c.addFloat(f, text)
	default:
		if fits := c.addInteger(text); !fits && f.looseFloats {
			c.addFloat(f, text)
		}
	}
}

// addInteger adds an integer, and reports whether it fits an int64. Of one that does
// not, it records only whether it lies above or below that range.
func (c *content) addInteger(text []byte) (fits bool) {
	n, err := strconv.ParseInt(string(text), 10, 64)
	switch {
	case err == nil:
		c.numbers[integers] = append(c.numbers[integers], n)
	case n == math.MaxInt64:
		c.beyond |= above
	case n == math.MinInt64:
		c.beyond |= below
	}
	return err == nil
}

// addWholeNumber also accepts 7.0 and 1e3.
func (c *content) addWholeNumber(text []byte) {
	if whole, fraction, _ := bytes.Cut(text, []byte(".")); isDigits(whole) && len(bytes.Trim(fraction, "0")) == 0 {
		c.addInteger(whole)
	} else if f, ok := parseDecimal(text); ok && bytes.ContainsAny(text, "eE") && f == math.Trunc(f) {
		c.addInteger(strconv.AppendFloat(nil, f, 'f', 0, 64))
	}
}

func isDigits(text []byte) bool { return len(bytes.TrimLeft(text, "+-0123456789")) == 0 }

func (c *content) addFloat(f *field, text []byte) {
	if n, ok := parseDecimal(text); ok {
		if f.looseFloats {
			n = unsignedZero(n)
		}
		c.numbers[floats] = append(c.numbers[floats], ordered(n))
	}
}

// parseDecimal reads a number that overflows as infinity, but refuses the texts "Inf"
// and "NaN".
func parseDecimal(text []byte) (float64, bool) {
	f, err := strconv.ParseFloat(string(text), 64)
	return f, !math.IsNaN(f) && (err == nil) != math.IsInf(f, 0)
}

// addDate reads a number as milliseconds since the Unix epoch.
func (c *content) addDate(text []byte, isNumber bool) {
	if isNumber {
		if millis, ok := parseDecimal(text); ok && math.Abs(millis) < math.MaxInt64/1000 {
			whole, fraction := math.Modf(millis)
			c.numbers[integers] = append(c.numbers[integers], int64(whole)*1000+int64(fraction*1000))
		}
	} else if start, _, ok := parsePeriod(string(text)); ok {
		c.numbers[integers] = append(c.numbers[integers], start.UnixMicro())
	}
}
