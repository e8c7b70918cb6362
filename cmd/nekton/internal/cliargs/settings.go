package cliargs

import (
	"fmt"
	"io"
	"os"

	"github.com/nekton/nekton/internal/convert/configfile"
)

// ReadSettings reads a connector's or a worker's file at o.Path, where "-" is standard input.
func ReadSettings(o configfile.Options) (configfile.File, error) {
	return ReadWith(configfile.Read, o)
}

// ReadWith is ReadSettings with another of configfile's readers.
func ReadWith[T any](read func([]byte, configfile.Options) (T, error), o configfile.Options) (settings T, err error) {
	source := os.Stdin
	if o.Path != "-" {
		if source, err = os.Open(o.Path); err != nil {
			return settings, err
		}
		defer source.Close()
	}
	data, err := io.ReadAll(io.LimitReader(source, configfile.MaxBytes+1))
	if err != nil {
		return settings, err
	}
	if settings, err = read(data, o); err != nil {
		err = fmt.Errorf("%s: %w", source.Name(), err)
	}
	return settings, err
}
