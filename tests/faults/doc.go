// Package faults holds the delivery promises to a seeded run of faults, on three
// real brokers and for every output. docs/delivery.md says how to run it for longer.
package faults
