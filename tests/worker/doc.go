// Package worker tests "nekton worker", and the commands for moving to it and living with it.
package worker
