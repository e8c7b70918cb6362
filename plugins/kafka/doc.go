// Package kafka registers the kafka input and output.
//
// The input is a consumer, which polls and commits, and one partition worker
// for each partition that it owns. A worker cuts batches from its queue and
// delivers them one at a time, which is what keeps them in order.
package kafka
