package main

import "github.com/nekton/nekton/cmd/nekton/internal/demo"

func init() { subcommands = append(subcommands, demo.Command()) }
