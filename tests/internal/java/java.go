// Package java fetches libraries with Maven and runs Java programs for tests.
// Without Java or Maven the test fails: nothing is skipped.
package java

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

const buildClasspath = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"

// Classpath resolves artifacts, each "group:name:version[:classifier]", with
// all that they depend on.
func Classpath(t testing.TB, artifacts ...string) string {
	t.Helper()
	var pom strings.Builder
	pom.WriteString(`<project><modelVersion>4.0.0</modelVersion><groupId>nekton</groupId><artifactId>tests</artifactId><version>0</version><dependencies>`)
	for _, artifact := range artifacts {
		part := strings.Split(artifact+":", ":")
		fmt.Fprintf(&pom, `<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version><classifier>%s</classifier></dependency>`,
			part[0], part[1], part[2], part[3])
	}
	pom.WriteString(`</dependencies></project>`)

	dir := once(t, pom.String(), func(dir string) *exec.Cmd {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom.String()), 0o600))
		return exec.Command("mvn", "--batch-mode", "--quiet", buildClasspath, "-Dmdep.outputFile=classpath")
	})
	classpath, err := os.ReadFile(filepath.Join(dir, "classpath"))
	require.NoError(t, err)
	return string(classpath)
}

// Compile builds source files and returns classpath with their classes in front.
func Compile(t testing.TB, classpath string, sources ...string) string {
	t.Helper()
	key, args := classpath, []string{"-proc:none", "-Xlint:rawtypes,unchecked", "-Werror", "-cp", classpath, "-d", "."}
	for _, source := range sources {
		path, err := filepath.Abs(source)
		require.NoError(t, err)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		key, args = key+string(text), append(args, path)
	}
	dir := once(t, key, func(string) *exec.Cmd { return exec.Command("javac", args...) })
	return dir + string(os.PathListSeparator) + classpath
}

// Command prepares a JVM. Args are its options, the main class and arguments.
func Command(classpath string, args ...string) *exec.Cmd {
	cmd := exec.Command("java", append([]string{"-Dfile.encoding=UTF-8", "-Djava.net.preferIPv4Stack=true"}, args...)...)
	cmd.Env = append(os.Environ(), "CLASSPATH="+classpath)
	return cmd
}

// Run runs a short program that must succeed, and returns its standard output.
func Run(t testing.TB, classpath string, stdin []byte, args ...string) []byte {
	t.Helper()
	cmd := Command(classpath, append([]string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s", &stderr)
	return out
}

// once runs a command in the cache folder for key, unless it succeeded there before.
func once(t testing.TB, key string, command func(dir string) *exec.Cmd) (dir string) {
	t.Helper()
	dir = harness.Path(fmt.Sprintf(".cache/java/%.8x", sha256.Sum256([]byte(key))))
	done := filepath.Join(dir, "done")
	require.NoError(t, harness.Exclusively(filepath.Join(dir, "lock"), func() error {
		if _, err := os.Stat(done); err == nil {
			return nil
		}
		cmd := command(dir)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, out)
		}
		return os.WriteFile(done, nil, 0o600)
	}))
	return dir
}
