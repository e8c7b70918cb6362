// Package ably registers the output "ably", which publishes records to Ably
// channels, and the processor "ably_preview", which shows where they would go.
package ably
