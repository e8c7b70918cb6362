package lucenetest

import (
	"fmt"
	"strings"
)

// WorkloadFields are the fields that the workload's queries name.
var WorkloadFields = []string{"status", "text", "qty", "price", "tags", "user.name", "user.city", "paid"}

var (
	statuses  = strings.Fields("active pending paid closed Cancelled ERROR")
	tags      = strings.Fields("vip beta sale urgent music sports travel mobile")
	cities    = []string{"London", "Berlin", "New York", "São Paulo", "Cape Town", "Buenos Aires", "Oslo", "Zürich"}
	syllables = strings.Fields("ba con de fer gu hol in ka lo mer no pri qua ru sto ti ul ven wa zo")
)

// term is one of 8,000 made-up words, of which a few are common and most are rare.
func (g Generator) term() string {
	n := len(syllables)
	rank := g.IntN(1 + g.IntN(1+g.IntN(1+g.IntN(n*n*n))))
	return syllables[rank%n] + syllables[rank/n%n] + syllables[rank/n/n]
}

// Order returns a benchmark document of about 500 bytes, with 15 to 25 words of text.
func (g Generator) Order() string {
	return fmt.Sprintf(`{"id":%d,"created":"2024-03-%02dT10:20:30Z","status":%q,"text":"%s.","qty":%d,"price":%.2f,"tags":[%q,%q],`+
		`"user":{"id":%d,"name":"%s %s","city":%q,"email":"%s@example.com"},"paid":%t,`+
		`"lines":[{"sku":"A-%d","qty":1,"weight":0.25},{"sku":"B-%d","qty":2,"weight":1.5}],"note":null}`,
		g.IntN(1e8), 1+g.IntN(28), g.pick(statuses...), g.repeat(15, 25, g.term, func() string { return g.pick(" ", " ", " ", ", ") }),
		g.IntN(50), g.Float64()*500, g.pick(tags...), g.pick(tags...),
		g.IntN(1e6), g.term(), g.term(), g.pick(cities...), g.term(), g.IntN(2) == 0, g.IntN(1e4), g.IntN(1e4))
}

// OrderQuery returns benchmark query n. Of every ten, four rest on terms, two on phrases,
// two on ranges and two on wildcards.
func (g Generator) OrderQuery(n int) string {
	switch n % 10 {
	case 0:
		return fmt.Sprintf("status:%s AND text:%s", g.pick(statuses...), g.term())
	case 1:
		return fmt.Sprintf("text:(%s OR %s) -tags:%s", g.term(), g.term(), g.pick(tags...))
	case 2:
		return fmt.Sprintf("status:%s tags:%s paid:true", g.pick(statuses...), g.pick(tags...))
	case 3:
		return "user.name:" + g.term()
	case 4:
		return fmt.Sprintf(`text:"%s %s"~%d`, g.term(), g.term(), g.IntN(4))
	case 5:
		return fmt.Sprintf("user.city:%q AND tags:%s", g.pick("new york", "são paulo", "cape town", "buenos aires"), g.pick(tags...))
	case 6:
		from := g.Float64() * 500
		return fmt.Sprintf("price:[%.2f TO %.2f]", from, from+g.Float64()*50)
	case 7:
		return fmt.Sprintf("qty:[%d TO *] AND status:%s", g.IntN(50), g.pick(statuses...))
	case 8:
		return fmt.Sprintf("text:%s*", g.term()[:5])
	}
	word := g.term()
	return "user.name:" + g.pick(word[:2]+"?"+word[3:5]+"*", "*"+word[1:], "*"+word[1:5]+"*")
}
