// Command dist builds the release archives. "make dist" runs it in the module's root.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const mainPackage = "./cmd/nekton"

var plainVersion = regexp.MustCompile(`^[\w.+-]+$`)

type release struct {
	version, ldflags, dir string
	built                 time.Time
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "dev", "the version to name the archives after")
	flag.StringVar(&r.ldflags, "ldflags", "", "the linker's flags")
	flag.StringVar(&r.dir, "out", "dist", "the folder to write to")
	built := flag.String("built", "", "the time to give every file, in RFC 3339")
	flag.Parse()
	var err error
	if r.built, err = time.Parse(time.RFC3339, *built); err != nil {
		r.built = time.Unix(0, 0) // outside a clone there is no commit to date it by
	}
	if err := r.build(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func (r release) build(names []string) error {
	if !plainVersion.MatchString(r.version) {
		return fmt.Errorf("the version %q does not fit in a file name", r.version)
	}
	if len(names) == 0 {
		return errors.New("name at least one platform, such as linux/amd64")
	}
	// Every platform's licences come first, so that a refusal leaves no archive.
	var platforms []platform
	notices := map[platform][]byte{}
	for _, name := range names {
		system, arch, ok := strings.Cut(name, "/")
		if !ok {
			return fmt.Errorf("%q is not a platform such as linux/amd64", name)
		}
		p := platform{system, arch}
		modules, err := linkedModules(p)
		if err == nil {
			notices[p], err = thirdPartyNotice(modules)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		platforms = append(platforms, p)
	}

	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, p := range platforms {
		name := fmt.Sprintf("nekton_%s_%s_%s", r.version, p.system, p.arch)
		archive, err := r.archive(p, name, notices[p])
		if err != nil {
			return err
		}
		path := filepath.Join(r.dir, name+".tar.gz")
		if err := os.WriteFile(path, archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), filepath.Base(path))
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(r.dir, "SHA256SUMS"), sums.Bytes(), 0o644)
}

func (r release) compile(p platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "nekton-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "nekton")
	if _, err := p.goTool("build", "-trimpath", "-ldflags", r.ldflags, "-o", path, mainPackage); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

type platform struct{ system, arch string }

// goTool runs the go command for a static binary on the platform.
func (p platform) goTool(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.system, "GOARCH="+p.arch), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}
