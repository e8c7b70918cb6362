package main

import "github.com/nekton/nekton/cmd/nekton/internal/offsets"

func init() { subcommands = append(subcommands, offsets.Command()) }
