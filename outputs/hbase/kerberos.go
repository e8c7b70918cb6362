package hbase

import (
	"cmp"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/client/hbase/site"
	"github.com/nekton/nekton/internal/client/kerberos"
	"github.com/nekton/nekton/internal/plugin"
)

const (
	defaultService = "hbase"
	autoProtection = kerberos.Protection("auto")
)

func kerberosField() *service.ConfigField {
	return kerberos.Field("Kerberos, which is used if any of this is set or `site_file` asks for it. See [Secured clusters](../secured-clusters.md).",
		service.NewStringField("service_name").
			Description("The first part of the servers' principals, or a whole one in which `_HOST` stands for the server. If empty, `site_file` says, or else it is `"+defaultService+"`.").Default(""),
		service.NewStringField("master_principal").Description("The masters' principal, where it differs from the region servers'.").
			Example("hbase-master/_HOST@EXAMPLE.COM").Default("").Advanced(),
		service.NewStringAnnotatedEnumField("protection", map[string]string{
			string(autoProtection):          "What `site_file` says, or else the strongest that the server offers.",
			string(kerberos.Authentication): "Nothing after the handshake is protected.",
			string(kerberos.Integrity):      "Every byte is signed.",
			string(kerberos.Privacy):        "Every byte is encrypted.",
		}).Description("The cluster's `hbase.rpc.protection`. A server that offers only a stronger one is accepted, and one that offers only a weaker one is not.").Default(string(autoProtection)),
	)
}

// readKerberos returns nil for simple authentication.
func readKerberos(c plugin.Config, file site.File) *hbase.Kerberos {
	in := c.In("kerberos")
	login, both, master := kerberos.Read(in), kerberos.ReadService(in, "service_name"), kerberos.ReadService(in, "master_principal")
	protection := plugin.Enum(in, "protection", append([]kerberos.Protection{autoProtection}, kerberos.Protections...)...)
	isSet := login != kerberos.Settings{} || both.Name != "" || master.Name != "" || protection != autoProtection
	if !isSet && !strings.EqualFold(file.Get("hbase.security.authentication"), "kerberos") {
		return nil
	}

	principal := func(parse func(string) (kerberos.Principal, error), key string) kerberos.Principal {
		p, err := parse(file.Get(key))
		c.Check("site_file: "+key, err)
		return p
	}
	if login.Keytab+login.CredentialCache == "" && file.Get("hbase.client.keytab.file") != "" {
		login.Keytab = file.Get("hbase.client.keytab.file")
		login.Principal = cmp.Or(login.Principal, principal(kerberos.ParsePrincipal, "hbase.client.keytab.principal"))
	}
	siteMaster, siteServer := principal(kerberos.ParseService, "hbase.master.kerberos.principal"), principal(kerberos.ParseService, "hbase.regionserver.kerberos.principal")
	usual, _ := kerberos.ParseService(defaultService)
	k := &hbase.Kerberos{
		Login:  kerberos.Open(c, login),
		Master: cmp.Or(master, both, siteMaster, siteServer, usual), RegionServer: cmp.Or(both, siteServer, siteMaster, usual),
		Protection: []kerberos.Protection{protection},
	}
	if protection == autoProtection {
		k.Protection = protectionIn(c, file)
	}
	return k
}

func protectionIn(c plugin.Config, file site.File) (wanted []kerberos.Protection) {
	const key = "hbase.rpc.protection"
	for _, name := range file.List(key) {
		p := kerberos.Protection(strings.ToLower(name))
		if !slices.Contains(kerberos.Protections, p) {
			c.Failf("site_file: "+key, "%q is not one of %v", name, kerberos.Protections)
		}
		wanted = append(wanted, p)
	}
	return wanted
}
