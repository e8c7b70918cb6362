// Package qlik registers the processors for Qlik Replicate change events. It
// works in any Benthos build, behind any input.
package qlik
