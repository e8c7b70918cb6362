package sqltest

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// StartPostgres starts PostgreSQL with wal_level=logical, as Debezium needs. It does
// not wait for the disk, since only the process ever crashes.
func StartPostgres(t testing.TB) *Server {
	t.Helper()
	s := newServer(t, "postgres")
	data := filepath.Join(s.dir, "data")
	s.initialize(program(t, "initdb", "/usr/lib/postgresql/*/bin"), "--pgdata", data, "--no-sync", "--encoding=UTF8", "--locale=C",
		"--auth=scram-sha-256", "--username", User, "--pwfile", s.WriteFile("password", Password))
	s.command = []string{
		program(t, "postgres", "/usr/lib/postgresql/*/bin"), "-D", data, "-h", s.Host, "-p", s.Port, "-k", "",
		"-c", "wal_level=logical", "-c", "fsync=off", "-c", "timezone=UTC",
	}
	s.stop, s.first = syscall.SIGQUIT, "postgres"
	s.client = func(database string) *exec.Cmd {
		cmd := exec.Command("psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--pset=null=NULL", "--set=ON_ERROR_STOP=1",
			"--host", s.Host, "--port", s.Port, "--username", User, database)
		cmd.Env = append(os.Environ(), "PGPASSWORD="+Password, "PGCLIENTENCODING=UTF8", "PGGSSENCMODE=disable")
		return cmd
	}
	s.Start()
	return s
}

// StartMariaDB starts MariaDB. It does not wait for the disk either.
func StartMariaDB(t testing.TB) *Server {
	t.Helper()
	s := newServer(t, "mysql")
	common := []string{
		"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir,
		"--innodb-flush-log-at-trx-commit=2", "--skip-name-resolve",
	}
	s.initialize(append(append([]string{program(t, "mariadb-install-db", "/usr/bin")}, common...), "--skip-test-db")...)
	account := "'" + User + "'@'" + s.Host + "'"
	setup := "CREATE USER IF NOT EXISTS " + account + " IDENTIFIED BY '" + Password + "';\nGRANT ALL ON *.* TO " + account + " WITH GRANT OPTION;\n"
	s.command = append(append([]string{program(t, "mariadbd", "/usr/sbin")}, common...),
		"--bind-address="+s.Host, "--port="+s.Port, "--socket="+filepath.Join(s.dir, "socket"), "--init-file="+s.WriteFile("setup.sql", setup),
		"--character-set-server=utf8mb4", "--default-time-zone=+00:00")
	s.stop, s.first = syscall.SIGKILL, "mysql"
	s.client = func(database string) *exec.Cmd {
		return exec.Command("mariadb", "--no-defaults", "--batch", "--raw", "--skip-column-names", "--default-character-set=utf8mb4",
			"--init-command=SET sql_mode=CONCAT(@@sql_mode, ',ANSI_QUOTES')",
			"--host="+s.Host, "--port="+s.Port, "--user="+User, "--password="+Password, database)
	}
	s.Start()
	return s
}

// program looks in PATH, and then where Debian puts it.
func program(t testing.TB, name, debianDir string) string {
	t.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	found, _ := filepath.Glob(filepath.Join(debianDir, name))
	require.NotEmpty(t, found, "%s is not installed; .ci/run names the packages", name)
	return found[len(found)-1]
}
