// Package sqltest starts PostgreSQL and MariaDB on loopback, and reads them with
// their own clients. Without the servers a test fails: nothing is skipped.
package sqltest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// The account that may do everything, on both servers.
const (
	User     = "nekton"
	Password = "sesame-7c1f"
)

// Server is a database server, which is stopped when its test ends.
type Server struct {
	// Driver is "postgres" or "mysql".
	Driver     string
	Host, Port string

	t         testing.TB
	dir       string
	owner     *syscall.Credential // nil unless the test runs as root
	command   []string
	stop      syscall.Signal
	client    func(database string) *exec.Cmd
	first     string // a database that always exists
	process   *harness.Process
	databases atomic.Int32
}

// newServer makes a folder that the server may use. PostgreSQL refuses to run as
// root, and t.TempDir is closed to other users.
func newServer(t testing.TB, driver string) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "nekton-"+driver)
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &Server{Driver: driver, t: t, dir: dir}
	s.Host, s.Port, _ = strings.Cut(harness.FreeAddress(t), ":")
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		require.NoError(t, os.Chown(dir, uid, gid))
	}
	return s
}

// WriteFile stores a file that the server can read, and returns its path.
func (s *Server) WriteFile(name, text string) string {
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o600))
	if s.owner != nil {
		require.NoError(s.t, os.Chown(path, int(s.owner.Uid), int(s.owner.Gid)))
	}
	return path
}

func (s *Server) asOwner(command ...string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

func (s *Server) initialize(command ...string) {
	out, err := s.asOwner(command...).CombinedOutput()
	require.NoError(s.t, err, "%s", out)
}

// Start starts a stopped server, with any further arguments, and waits until it answers.
func (s *Server) Start(arguments ...string) {
	s.t.Helper()
	process := harness.Start(s.t, s.asOwner(append(s.command[:len(s.command):len(s.command)], arguments...)...))
	s.process = process
	s.t.Cleanup(func() { s.halt(process) }) // before harness kills it, which would orphan PostgreSQL's children
	harness.Until(s.t, s.Driver+" answers", func() bool {
		require.True(s.t, process.Running(), "the server exited:\n%s", process.Output())
		_, err := s.run(s.first, "SELECT 1")
		return err == nil
	})
}

// Stop ends the server without a clean shutdown, as a crash would.
func (s *Server) Stop() { s.halt(s.process) }

func (s *Server) halt(process *harness.Process) {
	_ = process.Cmd.Process.Signal(s.stop) // it may have exited already
	process.Wait()
}

// Restart is Stop and Start.
func (s *Server) Restart(arguments ...string) {
	s.Stop()
	s.Start(arguments...)
}

// Address is the server's host:port.
func (s *Server) Address() string { return s.Host + ":" + s.Port }

func (s *Server) run(database, script string) (string, error) {
	cmd := s.client(database)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd.Args[0], err, &stderr)
	}
	return string(out), nil
}

// Database is one database of a Server.
type Database struct {
	*Server
	Name string

	test testing.TB
}

// NewDatabase creates an empty database, whose failures are t's.
func (s *Server) NewDatabase(t testing.TB) Database {
	t.Helper()
	name := "db" + strconv.Itoa(int(s.databases.Add(1)))
	_, err := s.run(s.first, "CREATE DATABASE "+name)
	require.NoError(t, err)
	return Database{s, name, t}
}

// DSN is what sql_upsert needs to reach the database as User.
func (d Database) DSN() string { return d.DSNAs(User, Password) }

// DSNAs is DSN for another account.
func (d Database) DSNAs(name, password string) string {
	if d.Driver == "mysql" {
		return fmt.Sprintf("%s:%s@tcp(%s)/%s", name, password, d.Address(), d.Name)
	}
	return fmt.Sprintf("postgres://%s:%s@%s/%s", name, password, d.Address(), d.Name)
}

// Try runs a script with psql or mariadb. Both take "name" as an identifier. It
// returns a line for each row, with | between the columns and NULL for null.
func (d Database) Try(script string) (rows []string, err error) {
	out, err := d.run(d.Name, script)
	for line := range strings.Lines(out) {
		rows = append(rows, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "|"))
	}
	return rows, err
}

// Run is Try for a script that must succeed.
func (d Database) Run(script string) (rows []string) {
	d.test.Helper()
	rows, err := d.Try(script)
	require.NoError(d.test, err)
	return rows
}
