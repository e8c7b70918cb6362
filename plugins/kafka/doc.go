// Package kafka registers the kafka input and output. The comment on consumer
// explains how the input works.
package kafka
