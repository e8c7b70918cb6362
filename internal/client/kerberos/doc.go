// Package kerberos authenticates to Kafka and HBase with SASL's GSSAPI mechanism.
//
// A Login holds one principal's tickets. It gets the ticket-granting ticket (TGT) from
// the KDC with a keytab, or from a credential cache, and trades that for a ticket to each
// server. A Session presents such a ticket on one connection, and may then protect what
// follows.
//
// The messages and the cryptography are gokrb5's. Its client is not used: that turns a
// KDC's error codes into text, cannot be cancelled, and cannot read a krb5.conf that
// includes others.
package kerberos
