package convert

import (
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

const kerberosModule = "Krb5LoginModule"

// kerberos translates the options of Krb5LoginModule, Oracle's or IBM's, and the
// sasl.kerberos.* keys.
func (l login) kerberos(config scope) node {
	c := l.jaas.c
	options := map[string]string{}
	for name, value := range l.options { // the two modules spell the same names in different cases
		options[strings.ToLower(name)] = value
	}
	option := func(name string) setting { return l.jaas.with(strings.TrimSpace(options[name])) }

	var fields []node
	if l.options != nil {
		fields = []node{field("principal", option("principal").address(l.owner+"_PRINCIPAL")), l.keytabOrCache(option)}
	} else {
		fields = []node{field("principal", yamlout.Text(l.unseen("principal", "_PRINCIPAL"))), field("keytab", yamlout.Text(l.unseen("keyTab", "_KEYTAB")))}
		c.report.check("If the JAAS text has useTicketCache in place of a keyTab, set %s_KEYTAB to nothing.", l.owner)
	}
	clear(l.options) // the rest only say how Java keeps and renews its tickets

	service := config.get("service.name")
	switch inJAAS := option("servicename"); {
	case !inJAAS.present():
		service = service.orAssume("kafka")
	case !service.present():
		service = inJAAS
	case inJAAS.value != service.value && !inJAAS.hasReference() && !service.hasReference():
		service.refuse("differs from the serviceName in %s", l.jaas.key)
	}
	config.ignore("nekton renews its own tickets", "kinit.cmd", "ticket.renew.jitter", "ticket.renew.window.factor", "min.time.before.relogin")
	config.ignore("only brokers map principals to users", "principal.to.local.rules")
	c.report.check("Kerberos is configured by /etc/krb5.conf. If the JVM had another java.security.krb5.conf, name that in the variable KRB5_CONFIG.")
	return section("kerberos", append(fields, service.as("service_name"))...)
}

// keytabOrCache prefers a keytab, which does not run out. Java would try a cache first.
func (l login) keytabOrCache(option func(name string) setting) node {
	isOn := func(s setting) bool { return s.present() && !s.is("false") }
	// IBM's module has the paths in useKeytab and useCcache.
	path := func(name, ibmName string) setting {
		if s := option(ibmName); !option(name).present() && !s.is("true", "false") {
			return s.filePath()
		}
		return option(name).filePath()
	}
	keytab, usesKeytab := path("keytab", "usekeytab"), isOn(option("usekeytab"))
	usesCache := isOn(option("useticketcache")) || isOn(option("useccache")) || isOn(option("usedefaultccache"))
	switch {
	case keytab.present() && (usesKeytab || !usesCache):
		return field("keytab", keytab.address(l.owner+"_KEYTAB"))
	case usesCache:
		return field("credential_cache", path("ticketcache", "useccache").address(l.owner+"_CREDENTIAL_CACHE"))
	case usesKeytab:
		return field("keytab", yamlout.Text(l.jaas.derived(l.owner+"_KEYTAB", "the path of the default keytab, since %s names none", l.jaas.key)))
	}
	l.jaas.refuse("needs useKeyTab or useTicketCache, since nekton cannot ask for a password")
	return node{}
}
