package configfile

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Login is the login module that a sasl.jaas.config names.
type Login struct {
	Module  string
	Options map[string]string
}

var (
	// A token, after any spaces and comments. A ${reference} is part of a word.
	jaasToken = regexp.MustCompile(`(?s)^(?:\s|//[^\n]*|/\*.*?\*/)*("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[=;]|(?:\$\{[^}]*\}|[^\s=;"'])+|$)`)
	// The escapes of Java's StreamTokenizer, with which Kafka reads this text.
	jaasEscape = regexp.MustCompile(`(?s)\\(?:[0-3][0-7]{2}|[0-7]{1,2}|.)`)

	errJAAS = errors.New(`expected one login module, as in: org.apache.kafka.common.security.plain.PlainLoginModule required username="…" password="…";`)
)

// ReadJAAS reads the value of sasl.jaas.config.
func ReadJAAS(text string) (Login, error) {
	var tokens []string
	for text != "" {
		match := jaasToken.FindStringSubmatch(text)
		if match == nil {
			return Login{}, errJAAS
		}
		if text = text[len(match[0]):]; match[1] != "" {
			tokens = append(tokens, match[1])
		}
	}
	if len(tokens) > 0 && tokens[len(tokens)-1] == ";" {
		tokens = tokens[:len(tokens)-1]
	}
	if len(tokens)%3 != 2 {
		return Login{}, errJAAS
	}
	login := Login{Module: tokens[0], Options: map[string]string{}}
	for option := range slices.Chunk(tokens[2:], 3) {
		if option[1] != "=" {
			return Login{}, errJAAS
		}
		login.Options[unquoteJAAS(option[0])] = unquoteJAAS(option[2])
	}
	return login, nil
}

func unquoteJAAS(token string) string {
	if token[0] != '"' && token[0] != '\'' {
		return token
	}
	return jaasEscape.ReplaceAllStringFunc(token[1:len(token)-1], func(escape string) string {
		if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
			return string(rune(code))
		}
		if i := strings.Index("abfnrtv", escape[1:]); i >= 0 {
			return "\a\b\f\n\r\t\v"[i : i+1]
		}
		return escape[1:]
	})
}
