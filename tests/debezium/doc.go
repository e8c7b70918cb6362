// Package debezium feeds the events of the real PostgreSQL connector through the binary.
package debezium
