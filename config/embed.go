// Package config carries the shipped pipelines into the binary, for its demos.
package config

import "embed"

// Files holds this folder's pipelines.
//
//go:embed *.yaml
var Files embed.FS
