package shape

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/format/connect"
	"github.com/nekton/nekton/internal/plugin"
)

// jsonTextFields say how values are spelt inside JSON text.
func jsonTextFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewBoolField("compat").
			Description("Write JSON text as the EMS connector does: decimals as base64, dates and times as counts, and maps whose keys are not strings as lists of pairs.").
			Default(false),
		service.NewBoolField("numeric_decimals").
			Description("With `compat`: leave decimals as numbers, as the connector's `convert.decimals.to.double` does.").
			Default(false).Advanced(),
		service.NewBoolField("unnamed_xml_text").
			Description("With `compat`: give `#text` the empty name inside JSON text, as the connector's `XmlConverter` does.").
			Default(false).Advanced(),
	}
}

// readJSONText returns nil unless the text is to be the connector's.
func readJSONText(c plugin.Config) *connect.PlainWriter {
	if !c.Bool("compat") {
		return nil
	}
	w := &connect.PlainWriter{NumericDecimals: c.Bool("numeric_decimals")}
	if c.Bool("unnamed_xml_text") {
		w.Renamed = map[string]string{ownText: ""}
	}
	return w
}
