package connect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
)

func TestFlattenLimits(t *testing.T) {
	p, long := plugintest.Processor(t, `connect_flatten: {delimiter: '"'}`), strings.Repeat("k", 1<<16)
	grown := p.One(plugintest.Message(`{"` + long + `":{"a":1,"b":2,"c":3,"d":4,"\u0061":5}}`))
	assert.Equal(t, `{"K\"a":5,"K\"b":2,"K\"c":3,"K\"d":4}`, strings.ReplaceAll(string(plugintest.Payload(grown)), long, "K"))
	assert.ErrorContains(t, p.One(plugintest.Message(`{"`+long+`":{`+strings.Repeat(`"a":1,`, 1024)+`"a":1}}`)).GetError(), "the flat record would pass the limit of 64 MiB")

	below := func(leaves int) string {
		fields := make([]string, leaves)
		for i := range fields {
			fields[i] = fmt.Sprintf(`{"field":"f%d","type":"int32"}`, i)
		}
		return `{"type":"record","fields":[{"field":"` + long + `","type":"record","optional":true,"fields":[` + strings.Join(fields, ",") + `]}]}`
	}
	assert.ErrorContains(t, p.One(plugintest.Message(`{}`, record.MetaSchema, below(1024))).GetError(), "joined names pass the limit of 64 MiB")
	nulls := `{` + strings.Repeat(`"`+long+`":null,`, 20) + `"a":1}`
	assert.ErrorContains(t, p.One(plugintest.Message(nulls, record.MetaSchema, below(100))).GetError(), "the flat record would pass the limit")
}
