package configfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxScriptBytes also bounds the nesting, which the shell parser does not.
const maxScriptBytes = 256 << 10

var (
	// A line is continued as in a shell, PowerShell or cmd, with spaces left after the mark.
	continuation = regexp.MustCompile("(?:\\\\[ \t]+| [`^][ \t]*)\n")
	escapedByte  = regexp.MustCompile(`(?s)\\(.)`)
	// The option -e may end a run of flags, as in -de, and may have its value attached.
	envOption = regexp.MustCompile(`(?s)^(?:--env(?:=|$)|-[dit]*e=?)(.*)`)
)

// readCommands takes the -e options of each command that starts a container.
func (o Options) readCommands(text string) (found []candidate, err error) {
	if len(text) > maxScriptBytes {
		return nil, fmt.Errorf("the script is larger than the limit of %d KiB", maxScriptBytes>>10)
	}
	// What comes before the first command may be prose or a prompt. Its lines still count.
	start := dockerCommand.FindStringSubmatchIndex(text)[2]
	text = strings.Repeat("\n", strings.Count(text[:start], "\n")) + continuation.ReplaceAllString(text[start:], " \\\n")
	commands, err := containerCommands(text)
	for _, words := range commands {
		found = append(found, o.fromCommand(words)...)
	}
	return found, err
}

func containerCommands(text string) (commands [][]word, err error) {
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, shellError(err)
	}
	var last *syntax.Stmt // the latest statement, if it starts a container
	for n := range syntax.Preorder(script) {
		statement, _ := n.(*syntax.Stmt)
		if statement == nil || last != nil && last.End().After(statement.Pos()) {
			continue
		}
		call, _ := statement.Cmd.(*syntax.CallExpr)
		if call == nil || len(call.Args) == 0 {
			continue
		}
		words := readWords(call.Args)
		switch {
		case dockerCommand.MatchString(firstWords(words)):
			commands = append(commands, words)
		case last == nil || !strings.HasPrefix(words[0].text, "-"):
			last = nil
			continue
		case statement.Pos().Line() == last.End().Line():
			return nil, needsQuotes(statement)
		default: // the line above lacks its backslash
			commands[len(commands)-1] = append(commands[len(commands)-1], words...)
		}
		last = statement
		for _, redirect := range statement.Redirs {
			if text[redirect.Pos().Offset()-1] != ' ' && call.End().After(redirect.Pos()) {
				return nil, needsQuotes(redirect)
			}
		}
	}
	return commands, nil
}

func needsQuotes(at syntax.Node) error {
	return fmt.Errorf("line %d: a shell would cut a value at its &, |, ;, < or >; put the value in single quotes", at.Pos().Line())
}

// shellError replaces the parser's error, which may quote the script.
func shellError(err error) error {
	fault, ok := errors.AsType[syntax.ParseError](err)
	switch {
	case !ok:
		return errors.New("this is not a script for sh or bash")
	case strings.Contains(fault.Text, "closing quote"):
		return fmt.Errorf("line %d: a quote is never closed", fault.Pos.Line())
	}
	return fmt.Errorf("line %d, column %d: a shell could not read this; check the quotes", fault.Pos.Line(), fault.Pos.Col())
}

func (o Options) fromCommand(words []word) []candidate {
	var name string
	var variables []Entry
	var incomplete error
	for i := 1; i < len(words); i++ {
		w, isLast := words[i], i == len(words)-1
		switch option := envOption.FindStringSubmatch(w.text); {
		case strings.HasPrefix(w.text, "-e\u00a0"), strings.Contains(w.text, "\u00a0-"):
			return []candidate{{err: fmt.Errorf("line %d: a shell does not take a no-break space for a space; type it again", w.line)}}
		case option != nil && option[1] != "":
			w.text = option[1]
			variables = append(variables, w.variable())
		case option != nil && !isLast:
			i++
			variables = append(variables, words[i].variable())
		case strings.HasPrefix(w.text, "--env-file"):
			incomplete = fmt.Errorf("line %d: --env-file holds more settings; put them all in one file", w.line)
		case strings.HasPrefix(w.text, "--name="):
			name = strings.TrimPrefix(w.text, "--name=")
		case words[i-1].text == "--name":
			name = w.text
		case (w.substituted || w.unknown) && !isLast && w.text[0] == '$' && takesNoValue.MatchString(words[i-1].text) && strings.HasPrefix(words[i+1].text, "-"):
			incomplete = fmt.Errorf("line %d: a variable may hold more options; write them out", w.line)
		}
	}
	if name == "" {
		name = fmt.Sprintf("line %d", words[0].line)
	}
	return o.container(name, variables, incomplete)
}

var takesNoValue = regexp.MustCompile(`^(?:[^-]|-[dit]+$|--(?:rm|detach|init)$|.*=)`)

// word is an argument without its quotes.
type word struct {
	text                 string
	line                 int
	substituted, unknown bool
}

func readWords(arguments []*syntax.Word) []word {
	words := make([]word, len(arguments))
	for i, argument := range arguments {
		words[i].line = int(argument.Pos().Line())
		words[i].text = words[i].unquote(argument.Parts, func(text string) string { return escapedByte.ReplaceAllString(text, "$1") })
	}
	return words
}

func firstWords(words []word) (text string) {
	const longest = 4 // exec sudo docker run
	for _, w := range words[:min(len(words), longest)] {
		text += w.text + " "
	}
	return text
}

func (w *word) unquote(parts []syntax.WordPart, unescape func(string) string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value))
		case *syntax.DblQuoted:
			text.WriteString(w.unquote(part.Parts, shellUnescape.Replace))
		case *syntax.SglQuoted:
			w.unknown = w.unknown || part.Dollar && strings.Contains(part.Value, `\`)
			text.WriteString(part.Value)
		case *syntax.ParamExp:
			if w.substituted = true; !isPlainVariable(part) {
				w.unknown = true
				text.WriteByte('$')
				continue
			}
			text.WriteString(reference(part.Param.Value))
		default: // such as a command's output
			w.unknown = true
			text.WriteByte('$')
		}
	}
	return text.String()
}

// isPlainVariable reports whether p gives a variable's value unchanged, if that is set.
func isPlainVariable(p *syntax.ParamExp) bool {
	if p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil {
		return false
	}
	return p.Exp == nil || slices.Contains([]string{"-", "?", "="}, strings.TrimPrefix(p.Exp.Op.String(), ":"))
}

func (w word) variable() Entry {
	name, value, hasValue := strings.Cut(w.text, "=")
	if !hasValue || w.unknown {
		return unknown(name, w.line)
	}
	return Entry{Key: name, Value: value, Line: w.line, Substituted: w.substituted}
}
