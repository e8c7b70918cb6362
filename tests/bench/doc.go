// Package bench measures the built binary and its peers on Apache Kafka, and
// writes the results into docs/performance.md. "make bench" runs it.
package bench
