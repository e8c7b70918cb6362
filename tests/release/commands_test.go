package release

import (
	"regexp"
	"strings"
	"testing"
)

var (
	// A row of a help page's table: names, then two spaces and a description.
	helpRow  = regexp.MustCompile(`^\s+(\S.*?)(?:\s{2,}(.*))?$`)
	flagName = regexp.MustCompile(`^(--?[\w.-]+)( \S+)?`)
	// Other defaults, such as "the next", are prose.
	literalDefault = regexp.MustCompile(`\(default: (true|false|\d\w*|".*")\)`)
)

// describeCommand reads the help of a command and of all below it.
func describeCommand(t *testing.T, args ...string) (lines facts) {
	command := strings.Join(append([]string{"nekton"}, args...), " ")
	section := ""
	for line := range strings.SplitSeq(succeed(t, nil, append(args, "--help")...), "\n") {
		row := helpRow.FindStringSubmatch(line)
		switch {
		case row == nil && line != "":
			section = line
		case row == nil:
		case section == "COMMANDS:" && !strings.HasSuffix(row[1], ":"): // or else it heads a category
			names := strings.Split(row[1], ", ")
			for _, name := range names {
				lines.addf("%s %s", command, name)
			}
			if names[0] != "help" {
				lines = append(lines, describeCommand(t, append(args, names[0])...)...)
			}
		case strings.HasSuffix(section, "OPTIONS:"):
			lines = append(lines, describeFlag(command, row[1], row[2])...)
		}
	}
	return lines
}

// describeFlag reads names such as "--set value, -s value [ --set value, -s value ]".
func describeFlag(command, names, description string) (lines facts) {
	names, _, repeats := strings.Cut(names, " [ ")
	for name := range strings.SplitSeq(names, ", ") {
		match := flagName.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		flag := command + " " + match[1]
		if match[2] != "" {
			flag += " VALUE"
		}
		lines.addf("%s", flag)
		if repeats {
			lines.addf("%s may be repeated", flag)
		}
		if value := literalDefault.FindStringSubmatch(description); value != nil && value[1] != "false" {
			lines.addf("%s defaults to %s", flag, value[1])
		}
	}
	return lines
}

func TestCommandsAndFlags(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) { r.pinAtLeast(t, "commands.txt", describeCommand(t)) })
}
