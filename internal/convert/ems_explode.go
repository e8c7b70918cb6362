package convert

// emsExplodes returns whether the connector did explode records. It tried only after it
// had added its own columns, and left alone a record with more than one field.
func emsExplodes(config scope, asked toggle) toggle {
	if !asked.mayBeOn() {
		return asked
	}
	findings, mode, metadata := config.c.report, config.get("explode.mode"), config.get("embed.kafka.metadata")
	keys, order := config.get("data.primary.key"), config.get("order.field.name")
	const unexploded = "%s did nothing, because the connector had added %s beside the list. So each record stays one row. For a row for each element, add the explode processor after any obfuscate."
	switch {
	case metadata.is("", "true"):
		findings.check(unexploded, mode.key, "the columns of "+metadata.key)
		return toggle{}
	case len(keys.names()) > 0 && order.is("", "__celonis_order"):
		findings.check(unexploded, mode.key, "__celonis_order")
		return toggle{}
	case metadata.hasReference():
		findings.check("%s now applies even if %s gives true. The connector then kept each record as one row.", mode.key, metadata.key)
	case !config.get("flattener.enable").is("false"):
		findings.check("%s now works with the flattener, with which the connector failed on a record that is only a list.", mode.key)
	}
	return asked
}
