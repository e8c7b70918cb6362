package main

import "github.com/nekton/nekton/cmd/nekton/internal/playground"

func init() { subcommands = append(subcommands, playground.Command()) }
