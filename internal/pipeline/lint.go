package pipeline

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"
)

// Lint returns what Benthos's linter finds in the file.
func (f *File) Lint() (faults []error) {
	text := f.Text
	var lints []service.Lint
	var err error
	if f.Rewritten {
		text, err = f.Render()
		if missing := f.Missing(); missing != nil {
			err = fmt.Errorf("required environment variables were not set: %v", missing)
		}
	}
	if err == nil {
		lints, err = service.GlobalEnvironment().FullConfigSchema("", "").NewStreamConfigLinter().LintYAML([]byte(text))
	}
	if err != nil {
		return []error{inFile(f.Path, err)}
	}
	for _, lint := range lints {
		if f.Rewritten { // its lines are not the file's
			faults = append(faults, fmt.Errorf("%s, with --set or secrets applied: %s", f.Path, lint.What))
		} else {
			faults = append(faults, fmt.Errorf("%s%w", f.Path, lint))
		}
	}
	return faults
}
