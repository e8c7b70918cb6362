package main

import "github.com/nekton/nekton/cmd/nekton/internal/dryrun"

func init() { subcommands = append(subcommands, dryrun.Command()) }
