package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nekton/nekton/cmd/nekton/internal/display"
)

// grouped holds lines, each with the connectors that it is about, so that a fleet's report says each thing once.
type grouped struct {
	lines []string
	about map[string][]string
}

func (g *grouped) add(line, connector string) {
	if g.about == nil {
		g.about = map[string][]string{}
	}
	if g.about[line] == nil {
		g.lines = append(g.lines, line)
	}
	g.about[line] = append(g.about[line], connector)
}

func (g *grouped) section(heading string, all int) (text string) {
	for _, line := range g.lines {
		about := strings.Join(g.about[line], ", ")
		if len(g.about[line]) == all && all > 1 {
			about = "All"
		}
		text += fmt.Sprintf("- **%s**: %s\n", markdown(about), markdown(line))
	}
	if text == "" {
		return ""
	}
	return "\n## " + heading + "\n\n" + text
}

var markup = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "<", `\<`)

func markdown(text string) string { return markup.Replace(display.Line(text)) }

// summary is report.md.
func summary(items []item) string {
	var refused, held, cautions grouped
	var files []string
	for _, each := range items {
		switch {
		case each.Err != nil:
			refused.add(each.Err.Error(), each.Name)
		case each.report.Refused():
			for _, refusal := range each.report.Refusals() {
				refused.add(refusal.Subject+": "+refusal.Text, each.Name)
			}
		default:
			files = append(files, markdown(each.fileName()))
			if each.State != "" {
				held.add(each.State+" in Connect. A pipeline runs as soon as it is started.", each.Name)
			}
			for _, line := range each.report.Cautions() {
				cautions.add(line, each.Name)
			}
		}
	}
	return fmt.Sprintf("# Conversion report\n\n%d of %d converted: %s\n\n", len(files), len(items), strings.Join(files, ", ")) +
		"Fill in " + secretsFile + ", and stop each connector before you start its pipeline: they share a consumer group.\n" +
		"`nekton convert` on a single connector also lists the keys that have no effect.\n" +
		refused.section("Not converted", 0) + held.section("Not running now", 0) + cautions.section("Check", len(files))
}

// blankSecrets is secrets.env.
func blankSecrets(items []item) string {
	var variables grouped
	meanings := map[string]string{}
	for _, each := range slices.DeleteFunc(slices.Clone(items), func(each item) bool { return !each.converted() }) {
		for _, variable := range each.report.Variables() {
			variables.add(variable.Subject, each.Name)
			meanings[variable.Subject] = variable.Text
		}
	}
	text := "# Fill in each value, in double quotes, and name this file with --env-file.\n# Delete the line of a variable that is set elsewhere, or it would be blanked.\n"
	for _, name := range variables.lines {
		text += fmt.Sprintf("\n# For %s: %s\n%s=\n", display.Line(strings.Join(variables.about[name], ", ")), meanings[name], name)
	}
	return text
}
