// Package qlik tests a whole Qlik Replicate task, from Kafka to EMS, through the binary.
package qlik
