// Package ems tests the ems output together with the shape processors, the
// kafka input and the built binary.
package ems
