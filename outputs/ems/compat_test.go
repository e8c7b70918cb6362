package ems

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/client/ems/standin"
)

func TestUnderCompatAFractionAfterIntegersStartsAFile(t *testing.T) {
	second := standin.New(authorization) // the first would refuse its table's new type
	r := start(t, bare+", compat: true", nil, second.ServeHTTP)
	r.mustSend(`{"n":10}`, `{"n":10.5}`, `{"n":11}`)
	assert.Equal(t, [][]standin.Row{{{"n": "10"}}}, r.files())
	assert.Equal(t, []standin.Row{{"n": "10.5"}, {"n": "11"}}, second.Uploads()[0].Rows)
	assert.Equal(t, "[{n DOUBLE false}]", fmt.Sprint(second.Uploads()[0].Columns))
}
