// Package rules tests rules_transform and the rules command from the outside, and against Lucene.
package rules
