package pipeline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func envOf(t require.TestingT, text string) map[string]string {
	variables, err := parseEnvFile(text)
	require.NoError(t, err, text)
	all := map[string]string{}
	for _, v := range variables {
		all[v.name] = v.value
	}
	return all
}

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	for line, want := range map[string]string{
		"A=AppKey k1": "AppKey k1", "A=email, iban": "email, iban", "A=x\r": "x", "A=\"x y\"\r": "x y", "export A=x": "x",
		"  A = x\t": "x", "\tA=x # note": "x", `A="pa#ss"# note`: "pa#ss", "A= # note": "", "A=\"\"\"x\r\ny\"\"\"": "x\ny", " # note\n \nA=a=b": "a=b",
	} {
		assert.Equal(t, map[string]string{"A": want, "B": "last"}, envOf(t, line+"\nB=last"), line)
	}
	for _, line := range []string{
		"A=SEKRET#ss", "A=#SEKRET", "SEKRET", "A: SEKRET", `A="SEKRET`, `A="SEKRET" x`, `A="SEKRET\d"`, `A="""SEKRET`,
		"A='SEKRET x'", "A=\u00a0SEKRET", "A\u00a0=SEKRET", "A=“SEKRET”",
	} {
		_, err := parseEnvFile("B=\"\"\"\n\"\"\"\n" + line)
		if assert.ErrorContains(t, err, "line 3: ", line) {
			assert.NotContains(t, err.Error(), "SEKRET")
		}
	}
}

func TestAnEnvFileThatBenthosReadsWholeKeepsItsMeaning(t *testing.T) {
	seed(t)
	line := rapid.StringMatching(`|#[a-z "=]*|(A|b\.c|export|d-é) ?= ?([a-z$\\/=,é][a-z$\\/=,"'é]*|'[a-z]*'|"([a-z #'$]|\\[n"\\])*"|"""[a-z \n\\#]*"""|)( +(# [a-z"#]*)?)?`)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(append(rapid.SliceOf(line).Draw(t, "lines"), "LAST=1"), "\n")
		want, err := service.ParseEnvFile([]byte(text))
		require.NoError(t, err)
		require.Contains(t, want, "LAST")
		assert.Equal(t, want, envOf(t, text))
	})
}

func TestWhatAnEnvFileMayNotMeanIsWarnedOf(t *testing.T) {
	t.Setenv("NEKTON_F", "")
	t.Setenv("NEKTON_G", "")
	path := filepath.Join(t.TempDir(), "a.env")
	require.NoError(t, os.WriteFile(path, []byte("NEKTON_F=iban\nNEKTON_F=email\nNEKTON_G=${A}"), 0o600))
	warnings, err := ImportEnvFiles([]string{path + "x*", path})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"warning: --env-file " + path + "x* matches no file",
		path + "(2,1) warning: NEKTON_F is also set on line 1, and only this value counts",
		path + "(3,1) warning: the value of NEKTON_G is taken as it is written, with no variable filled in",
	}, warnings)
}

func FuzzEnvFile(f *testing.F) {
	f.Add("export A=\"x\\n\" # note\r\nB=\"\"\"\n\"\"\"\nC=a b")
	f.Fuzz(func(t *testing.T, text string) {
		variables, _ := parseEnvFile(text)
		for _, v := range variables {
			assert.Contains(t, text, v.name)
		}
	})
}
