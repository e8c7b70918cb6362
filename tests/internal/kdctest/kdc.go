// Package kdctest runs MIT's KDC on loopback. Without Debian's krb5-kdc,
// krb5-admin-server and krb5-user the test fails: nothing is skipped.
package kdctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

// The servers are in Realm, which trusts the users of UserRealm.
const (
	Realm     = "NEKTON.TEST"
	UserRealm = "USERS.TEST"
)

// KDC serves both realms.
type KDC struct {
	// Config is a krb5.conf that names this KDC and allows no lookup in DNS.
	Config string

	t                     testing.TB
	dir, address, profile string
	options               []string
	process               *harness.Process
}

// Start makes the realms, and starts their KDC.
func Start(t testing.TB) *KDC {
	t.Helper()
	k := newKDC(t, t.TempDir(), true)
	for _, realm := range []string{Realm, UserRealm} {
		k.run("/usr/sbin/kdb5_util", "-r", realm, "create", "-s", "-P", "master")
		k.run("/usr/sbin/kadmin.local", "-r", realm, "addprinc", "-pw", "trust", "krbtgt/"+Realm+"@"+UserRealm)
	}
	k.Restart()
	return k
}

// Replica starts another KDC for the same principals. It listens only for UDP, and its
// clock is ahead by some seconds.
func (k *KDC) Replica(t testing.TB, ahead int) *KDC {
	t.Helper()
	replica := newKDC(t, k.dir, false)
	replica.options = []string{"-T", fmt.Sprint(ahead)}
	replica.Restart()
	return replica
}

func newKDC(t testing.TB, dir string, tcp bool) *KDC {
	k := &KDC{t: t, dir: dir, address: harness.FreeAddress(t)}
	k.Config = k.ConfigWith("")
	listen := `""`
	if tcp {
		listen = k.address
	}
	profile := fmt.Sprintf("[kdcdefaults]\nkdc_listen = %s\nkdc_tcp_listen = %s\n[logging]\nkdc = FILE:%s/kdc.log\ndefault = FILE:%[3]s/admin.log\n[realms]\n", k.address, listen, dir)
	for _, realm := range []string{Realm, UserRealm} {
		profile += fmt.Sprintf(`%s = {
database_name = %s/%[1]s
key_stash_file = %[2]s/%[1]s.stash
max_renewable_life = 1d
supported_enctypes = aes256-cts:normal aes128-cts:normal aes256-sha2:normal aes128-sha2:normal rc4-hmac:normal
}
`, realm, dir)
	}
	k.profile = harness.WriteFile(t, "kdc.conf", profile)
	return k
}

// ConfigWith writes a krb5.conf with more lines under [libdefaults]. Like Red Hat's, it
// includes a folder.
func (k *KDC) ConfigWith(defaults string) string {
	realms := harness.WriteFile(k.t, "realms.conf", fmt.Sprintf("[realms]\n%s = {\n kdc = %s\n}\n%s = {\n kdc = %[2]s\n}\n", Realm, k.address, UserRealm))
	return harness.WriteFile(k.t, "krb5.conf", fmt.Sprintf(`includedir %s
[libdefaults]
%s
default_realm = %s
dns_lookup_kdc = false
dns_lookup_realm = false
allow_weak_crypto = true
allow_rc4 = true
`, filepath.Dir(realms), defaults, Realm))
}

// For returns the same KDC, reporting to a subtest. Stop and Restart are for the original.
func (k *KDC) For(t testing.TB) *KDC {
	return &KDC{Config: k.Config, t: t, dir: k.dir, address: k.address, profile: k.profile}
}

// Stop kills the KDC.
func (k *KDC) Stop() { k.process.Kill() }

// Restart starts the KDC at the address that it had.
func (k *KDC) Restart() {
	k.t.Helper()
	k.process = harness.Start(k.t, k.command("/usr/sbin/krb5kdc", append(k.options, "-n", "-r", Realm, "-r", UserRealm)...))
	k.process.WaitFor("starting") // which it says once it listens
}

func (k *KDC) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.Config, "KRB5_KDC_PROFILE="+k.profile)
	return cmd
}

func (k *KDC) run(name string, args ...string) {
	k.t.Helper()
	out, err := k.command(name, args...).CombinedOutput()
	require.NoError(k.t, err, "%s %s: %s", name, args, out)
}

// Admin runs a command of kadmin on a principal.
func (k *KDC) Admin(principal string, command ...string) {
	k.t.Helper()
	realm := Realm
	if _, other, ok := strings.Cut(principal, "@"); ok {
		realm = other
	}
	k.run("/usr/sbin/kadmin.local", append(append([]string{"-r", realm}, command...), principal)...)
}

// Add creates a principal that must preauthenticate, given options of addprinc, and
// returns its keytab.
func (k *KDC) Add(principal string, options ...string) (keytab string) {
	k.t.Helper()
	k.Admin(principal, append([]string{"addprinc", "-randkey", "+requires_preauth"}, options...)...)
	return k.Rekey(principal)
}

// AddServer is Add for a server, which also serves clients that do not preauthenticate.
func (k *KDC) AddServer(principal string) (keytab string) {
	k.t.Helper()
	return k.Add(principal, "-requires_preauth")
}

// Rekey changes a principal's keys, and returns a new keytab.
func (k *KDC) Rekey(principal string) (keytab string) {
	k.t.Helper()
	keytab = filepath.Join(k.t.TempDir(), "keytab")
	k.Admin(principal, "ktadd", "-k", keytab)
	return keytab
}

// Kinit logs in with MIT's own tool, and returns the credential cache.
func (k *KDC) Kinit(principal, keytab string, options ...string) (cache string) {
	k.t.Helper()
	cache = filepath.Join(k.t.TempDir(), "cache")
	k.run("kinit", append(options, "-k", "-t", keytab, "-c", "FILE:"+cache, principal)...)
	return cache
}

// Issued counts the tickets that a client has been given, in exchanges of a kind (AS or
// TGS), to servers whose principals start with server.
func (k *KDC) Issued(kind, client, server string) int {
	log, err := os.ReadFile(filepath.Join(k.dir, "kdc.log"))
	require.NoError(k.t, err)
	return len(regexp.MustCompile(kind+`_REQ .* ISSUE: .* `+regexp.QuoteMeta(client)+`@\S+ for `+regexp.QuoteMeta(server)).FindAll(log, -1))
}
