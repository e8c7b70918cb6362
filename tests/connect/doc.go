// Package connect compares the stock transforms with Kafka's and Debezium's own,
// and Java regular expressions with the JDK's.
package connect
