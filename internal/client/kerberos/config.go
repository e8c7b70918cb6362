package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

const systemConfig = "/etc/krb5.conf"

// config is what nekton uses of a krb5.conf.
type config struct {
	profile
	source string // for errors
}

// readConfig reads a file or, given none, those that MIT Kerberos would. Then there need
// not be any, since DNS may name the KDCs.
func readConfig(file string) (config, error) {
	c := config{profile{}, cmp.Or(file, os.Getenv("KRB5_CONFIG"), systemConfig)}
	if file != "" {
		return c, c.include(file, 0)
	}
	for _, file := range filepath.SplitList(c.source) {
		if _, err := os.Stat(file); errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err := c.include(file, 0); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (c config) setting(name string) string { return c.first("libdefaults", name) }

// allows reads a switch that is on by default.
func (c config) allows(name string) bool {
	return !slices.Contains([]string{"false", "no", "n", "off", "nil", "0"}, strings.ToLower(c.setting(name)))
}

func (c config) defaultRealm() string { return c.setting("default_realm") }

func (c config) clockSkew() time.Duration { return c.duration("clockskew", 5*time.Minute) }

func (c config) ticketLifetime() time.Duration { return c.duration("ticket_lifetime", 24*time.Hour) }

// duration gives the default for what it cannot read, as MIT Kerberos does.
func (c config) duration(name string, otherwise time.Duration) time.Duration {
	if d := parseDuration(c.setting(name)); d > 0 {
		return d
	}
	return otherwise
}

// parseDuration reads "36000", "10:00", "10:00:00" or "1d 2h 3m 4s". It returns 0 for anything else.
func parseDuration(text string) time.Duration {
	text = strings.ReplaceAll(text, " ", "")
	if clock := strings.Split(text+":0", ":"); len(clock) > 2 {
		text = fmt.Sprintf("%sh%sm%ss", clock[0], clock[1], clock[2])
	} else if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	var days time.Duration
	if count, rest, ok := strings.Cut(text, "d"); ok {
		n, _ := strconv.ParseUint(count, 10, 16)
		days, text = time.Duration(n)*24*time.Hour, rest
	}
	rest, _ := time.ParseDuration(text)
	return days + rest
}

// realmOf returns the realm that [domain_realm] gives a host, or "".
func (c config) realmOf(host string) string {
	for name := host; name != ""; {
		if realm := cmp.Or(c.first("domain_realm", name), c.first("domain_realm", strings.TrimPrefix(name, "."))); realm != "" {
			return realm
		}
		_, parent, ok := strings.Cut(name[1:], ".")
		if name = "." + parent; !ok {
			break
		}
	}
	return ""
}

// trustPath returns the realms to pass through after from, ending with to.
func (c config) trustPath(from, to string) (realms []string) {
	for _, line := range c.all("capaths", from, to) {
		realms = append(realms, strings.Fields(line)...)
	}
	return slices.DeleteFunc(append(realms, to), func(realm string) bool { return realm == "." || realm == from })
}

// encryptionTypes are those that nekton has, the best first, each with its names in krb5.conf.
var encryptionTypes = []struct {
	id    int32
	names []string
}{
	{etypeID.AES256_CTS_HMAC_SHA1_96, []string{"aes256-cts-hmac-sha1-96", "aes256-cts", "aes256-sha1", "aes"}},
	{etypeID.AES128_CTS_HMAC_SHA1_96, []string{"aes128-cts-hmac-sha1-96", "aes128-cts", "aes128-sha1", "aes"}},
	{etypeID.AES256_CTS_HMAC_SHA384_192, []string{"aes256-cts-hmac-sha384-192", "aes256-sha2", "aes"}},
	{etypeID.AES128_CTS_HMAC_SHA256_128, []string{"aes128-cts-hmac-sha256-128", "aes128-sha2", "aes"}},
	{etypeID.DES3_CBC_SHA1_KD, []string{"des3-cbc-sha1", "des3-hmac-sha1", "des3-cbc-sha1-kd", "des3"}},
	{etypeID.RC4_HMAC, []string{"arcfour-hmac", "rc4-hmac", "arcfour-hmac-md5", "rc4"}},
}

// encryption returns the types that a setting allows, in its order.
func (c config) encryption(name string) (ids []int32) {
	list := strings.ToLower(cmp.Or(c.setting(name), c.setting("permitted_enctypes"), "default"))
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		word, removes := strings.CutPrefix(strings.TrimPrefix(word, "+"), "-")
		for _, t := range encryptionTypes {
			switch {
			case word != "default" && !slices.Contains(t.names, word):
			case removes:
				ids = slices.DeleteFunc(ids, func(id int32) bool { return id == t.id })
			case !slices.Contains(ids, t.id):
				ids = append(ids, t.id)
			}
		}
	}
	return ids
}
