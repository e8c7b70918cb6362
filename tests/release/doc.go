// Package release fails if anything that a release offered or stored goes or
// changes. Additions pass, and so does reworded help, log or error text. The
// tests see only the built binary and the public packages, so they stay as they
// are when the code behind those moves. Of this module they import only tests/internal.
//
// Every test runs over each folder in testdata, which is named for a release's
// commit and is not edited afterwards. In it, these are recorded from the release:
//
//	*.txt        its components, fields, commands, routes, metrics, Go names and offsets
//	runs/*.txt   what each run stored
//	config/      its shipped pipelines and their unit tests, with resources/
//	converted/   what its "convert" printed for each file in connectors/
//
// And these are written by hand:
//
//	runs/*.yaml  a pipeline, and the records to give it
//	pipelines/   pipelines for what the shipped ones leave out
//	connectors/  configs of other tools
//
// To add a release, run this at its commit. It copies what was written by hand
// from an older folder. Add runs for what is new, and repeat it without -from.
//
//	go test ./tests/release -record NEW -from 9e7da88
package release
