package kerberos

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func writeFile(t testing.TB, dir, name string, data []byte) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func parsed(t require.TestingT, text string) config {
	c := config{profile: profile{}, source: "krb5.conf"}
	require.NoError(t, c.parse(text, nil))
	return c
}

func TestASitesConfigIsRead(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "conf.d/crypto-policies", []byte("[libdefaults]\npermitted_enctypes = aes256-cts-hmac-sha384-192 camellia256-cts-cmac aes256-cts\n"))
	writeFile(t, dir, "conf.d/old.rpmsave", []byte("[libdefaults]\ndefault_realm = OLD\n"))
	file := writeFile(t, dir, "krb5.conf", []byte("\xef\xbb\xbf"+strings.ReplaceAll(`# Written by a tool
includedir conf.d/
includedir /absent/krb5.include.d/
[LibDefaults]
  default_realm = CORP.EXAMPLE   # the users'
  clockskew = 2m
  rdns = No
[realms]
  CORP.EXAMPLE = {
    kdc = one.example
    auth_to_local = RULE:[1:$1@$0](.*@CORP)s/@.*//
    auth_to_local_names = {
      kdc = somebody
    }
    kdc = tcp/two.example:750, [::1]
  }*
  HADOOP =
  {
    kdc = "three.example"
  }
[domain_realm]
  .hadoop.example = HADOOP
  edge.hadoop.example = EDGE
  example = CORP.EXAMPLE
[capaths]
  CORP.EXAMPLE = {
    HADOOP = ROOT
    EDGE = .
  }
`, "\n", "\r\n")))
	c, err := readConfig(file)
	require.NoError(t, err)
	assert.Equal(t, "CORP.EXAMPLE", c.defaultRealm())
	assert.Equal(t, 2*time.Minute, c.clockSkew())
	assert.False(t, c.allows("rdns"))
	assert.Equal(t, []int32{20, 18}, c.encryption("default_tgs_enctypes"))
	assert.Equal(t, []string{"one.example:88", "two.example:750", "[::1]:88"}, c.listedKDCs("CORP.EXAMPLE"))
	assert.Equal(t, []string{"three.example:88"}, c.listedKDCs("HADOOP"))
	for host, realm := range map[string]string{"a.b.hadoop.example": "HADOOP", "edge.hadoop.example": "EDGE", "x.example": "CORP.EXAMPLE", "other": "", "": ""} {
		assert.Equal(t, realm, c.realmOf(host), host)
	}
	assert.Equal(t, []string{"ROOT", "HADOOP"}, c.trustPath("CORP.EXAMPLE", "HADOOP"))
	assert.Equal(t, []string{"EDGE"}, c.trustPath("CORP.EXAMPLE", "EDGE"))
	assert.Empty(t, c.trustPath("HADOOP", "HADOOP"))
}

func TestAFaultyConfigNamesItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"[realms]\nR = {\nkdc one\n}": "krb5.conf: line 3: expected",
		"include krb5.conf":           "include each other",
		"include absent.conf":         "absent.conf: no such file",
	} {
		_, err := readConfig(writeFile(t, t.TempDir(), "krb5.conf", []byte(text)))
		assert.ErrorContains(t, err, want)
	}
}

func TestTheEnvironmentListsConfigs(t *testing.T) {
	dir := t.TempDir()
	realm := func(name string) string {
		return writeFile(t, dir, name, []byte("[libdefaults]\ndefault_realm = "+name))
	}
	t.Setenv("KRB5_CONFIG", dir+"/absent:"+realm("FIRST")+":"+realm("SECOND"))
	c, err := readConfig("")
	require.NoError(t, err)
	assert.Equal(t, "FIRST", c.defaultRealm())
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"300": 5 * time.Minute, "10h": 10 * time.Hour, "1d 2h 3m 4s": 26*time.Hour + 184*time.Second, "7d": 168 * time.Hour,
		"36:00": 36 * time.Hour, "0:01:30": 90 * time.Second, "": 0, "soon": 0,
	} {
		assert.Equal(t, want, parseDuration(text), text)
	}
}

func TestEncryptionLists(t *testing.T) {
	for list, want := range map[string][]int32{"DEFAULT -des3 -rc4": {18, 17, 20, 19}, "rc4-hmac,aes128-cts": {23, 17}, "des-cbc-crc": nil} {
		assert.Equal(t, want, parsed(t, "[libdefaults]\ndefault_tkt_enctypes = "+list).encryption("default_tkt_enctypes"), list)
	}
}

func TestAServersRealmIsGuessedInOrder(t *testing.T) {
	c := parsed(t, "[libdefaults]\ndefault_realm = DEFAULT\ndns_canonicalize_hostname = false\n[domain_realm]\n.mapped = MAPPED")
	candidates := func(service, host string) string {
		p, err := ParseService(service)
		require.NoError(t, err)
		return fmt.Sprint(slices.Collect(c.candidates(t.Context(), p, host, "OWN")))
	}
	assert.Equal(t, "[kafka/b.other@OWN kafka/b.other@DEFAULT]", candidates("kafka", "B.Other."))
	assert.Equal(t, "[kafka/b.mapped@MAPPED]", candidates("kafka", "b.mapped"))
	assert.Equal(t, "[hbase/b.mapped@GIVEN]", candidates("hbase/_HOST@GIVEN", "b.mapped"))
	assert.Equal(t, "[kafka/balancer.mapped@MAPPED]", candidates("kafka/balancer.mapped", "b.other"))
}

func TestAProfileIsReadAsItWasWritten(t *testing.T) {
	name, value := rapid.StringMatching(`[a-z][a-z._]{0,3}`), rapid.StringMatching(`[\w/:=$\[\]@]([\w/:=$\[\]@ ]{0,8}\w)?`)
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		line := func(parts ...string) {
			for _, part := range parts {
				text.WriteString(rapid.SampledFrom([]string{"", " ", "\t"}).Draw(t, "space") + part)
			}
			text.WriteString(rapid.SampledFrom([]string{"\n", "\r\n", " \n\n", "\n# a = {\n", " ; a comment\n"}).Draw(t, "end"))
		}
		want := profile{}
		var block func(path []string)
		block = func(path []string) {
			for range rapid.IntRange(0, 3).Draw(t, "entries") {
				inner := append(slices.Clip(path), name.Draw(t, "tag"))
				if len(path) < 3 && rapid.Bool().Draw(t, "nested") {
					line(inner[len(path)], "=", "{")
					block(inner)
					line("}")
					continue
				}
				v := value.Draw(t, "value")
				line(inner[len(path)], "=", v)
				want[profileKey(inner...)] = append(want[profileKey(inner...)], v)
			}
		}
		for _, section := range rapid.SliceOfN(name, 1, 3).Draw(t, "sections") {
			line("[" + section + "]")
			block([]string{section})
		}
		assert.Equal(t, want, parsed(t, text.String()).profile, text.String())
	})
}

func FuzzProfile(f *testing.F) {
	f.Add("include x\n[libdefaults]\nclockskew = 1d 2:3\n[realms]\nR = {\nkdc = a\n}\n[domain_realm]\n.a = R", "b.a")
	f.Fuzz(func(t *testing.T, text, name string) {
		c := config{profile: profile{}}
		if c.parse(text, func(string, bool) error { return nil }) == nil {
			require.Positive(t, c.clockSkew())
			require.NotContains(t, c.trustPath("R", c.realmOf(name)), "R")
			require.NotContains(t, c.listedKDCs("R"), "")
		}
	})
}
