package routes

import (
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAnAPIThatIsOpenToOtherMachinesGetsAWarning(t *testing.T) {
	spec := service.NewConfigSpec().Field(service.NewObjectField("http",
		service.NewBoolField("enabled").Default(true), service.NewStringField("address"),
		service.NewObjectField("basic_auth", service.NewBoolField("enabled").Default(false))))
	for fields, warns := range map[string]bool{
		"address: '0.0.0.0:4195'": true, "address: ':4195'": true, "address: '[::]:4195'": true, "address: 'node1:4195'": true, "address: ''": true,
		"address: '127.0.0.2:4195'": false, "address: '[::1]:4195'": false, "address: 'localhost:4195'": false,
		"address: ':4195', enabled: false": false, "address: ':4195', basic_auth: {enabled: true}": false,
	} {
		config, err := spec.ParseYAML("http: {"+fields+"}", nil)
		require.NoError(t, err)
		assert.Equal(t, warns, OpenAPIWarning(config) != "", fields)
	}
}
