package record

// Checked is what the pipeline checks have shown of a pipeline. The zero value
// assumes the worst, and is what a pipeline has that they did not see.
type Checked struct {
	// Acknowledgements is set if nothing hides a failed record from the input,
	// unless the pipeline's author has accepted that.
	Acknowledgements bool
	// PartialAnswers is set if there is no fail_fast broker. One of those reports
	// an output's failure without waiting for the other outputs, so the records
	// that its error leaves out may not be written either.
	PartialAnswers bool
	// CatchAfterObfuscate is set if the pipeline's file allows that rule, so that a
	// record which could not be masked keeps its payload.
	CatchAfterObfuscate bool
	// DirectSteps is how many components in a row, after the input, take a batch as
	// records and so need no Benthos message for each.
	DirectSteps int
}
