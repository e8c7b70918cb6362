// Package resources carries what the shipped pipelines load into the binary,
// for its demos.
package resources

import "embed"

// Files holds this folder's subfolders.
//
//go:embed */*
var Files embed.FS
