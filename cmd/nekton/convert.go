package main

import "github.com/nekton/nekton/cmd/nekton/internal/convert"

func init() { subcommands = append(subcommands, convert.Command()) }
