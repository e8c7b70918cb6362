// Package connect registers Kafka Connect's stock transforms and predicates, and
// Debezium's ExtractNewRecordState, as processors named connect_*.
package connect
