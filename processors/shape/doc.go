// Package shape registers the processors that reshape or mask a JSON record
// for a table: lowercase_keys, obfuscate, explode, flatten and json_chunks.
// Where a pipeline has several, that is their order.
package shape
