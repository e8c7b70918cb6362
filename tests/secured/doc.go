// Package secured tests Kerberos and Java's key stores through the built binary, against
// MIT's KDC, Apache Kafka and stores that keytool has made. tests/hbase does so for HBase.
package secured
