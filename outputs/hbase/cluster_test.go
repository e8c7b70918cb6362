package hbase

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/plugin"
)

// withSite reads fields beside a site file, whose properties are name=value with spaces between.
func withSite(t *testing.T, properties, fields string) (hbase.Config, error) {
	var text strings.Builder
	for property := range strings.FieldsSeq(properties) {
		name, value, _ := strings.Cut(property, "=")
		fmt.Fprintf(&text, "<property><name>%s</name><value>%s</value></property>", name, value)
	}
	path := filepath.Join(t.TempDir(), "hbase-site.xml")
	require.NoError(t, os.WriteFile(path, []byte("<configuration>"+text.String()+"</configuration>"), 0o600))
	parsed, err := spec().ParseYAML(fmt.Sprintf("{site_file: %q, %s}", path, fields), nil)
	require.NoError(t, err)
	c := plugin.NewConfig(parsed)
	cluster := readCluster(c)
	return cluster, c.Err()
}

func TestASiteFileNamesTheCluster(t *testing.T) {
	const (
		quorum  = "hbase.zookeeper.quorum=a,b:1 hbase.zookeeper.property.clientPort=2 zookeeper.znode.parent=/hbase-secure "
		masters = "hbase.masters=m "
	)
	for _, c := range []struct{ properties, fields, want string }{
		{quorum + masters, "", "[a:2 b:1] /hbase-secure []"},
		{quorum, "zookeeper_quorum: [z], zookeeper_znode_parent: /own", "[z:2181] /own []"},
		{quorum, "masters: [own]", "[] /hbase-secure [own:16000]"},
		{masters, "", "[] /hbase [m:16000]"},
		{quorum + "hbase.client.bootstrap.servers=r hbase.client.registry.impl=x.RpcConnectionRegistry", "", "[] /hbase-secure [r:16020]"},
	} {
		cluster, err := withSite(t, c.properties, c.fields)
		require.NoError(t, err)
		assert.Equal(t, c.want, fmt.Sprintf("%v %s %v", cluster.ZooKeeper, cluster.ZnodeParent, cluster.Masters))
		assert.Nil(t, cluster.Kerberos)
	}
}

func TestFieldsOverrideASitesKerberos(t *testing.T) {
	const secured = "hbase.masters=m hbase.security.authentication=Kerberos hbase.rpc.protection=Privacy,integrity " +
		"hbase.master.kerberos.principal=master/_HOST@R hbase.regionserver.kerberos.principal=server/_HOST@R"
	for _, c := range []struct{ properties, kerberos, want string }{
		{secured, "", "master/_HOST@R server/_HOST@R [privacy integrity]"},
		{secured, "service_name: both, protection: AUTHENTICATION", "both/_HOST both/_HOST [authentication]"},
		{secured, "master_principal: own/m", "own/m server/_HOST@R [privacy integrity]"},
		{"hbase.masters=m", "principal: me", "hbase/_HOST hbase/_HOST []"},
	} {
		cluster, err := withSite(t, c.properties, "kerberos: {"+c.kerberos+"}")
		require.NoError(t, err)
		assert.Equal(t, c.want, fmt.Sprint(cluster.Kerberos.Master, cluster.Kerberos.RegionServer, cluster.Kerberos.Protection))
	}
}

func TestMistakesInReachingASecuredCluster(t *testing.T) {
	const found = "hbase.zookeeper.quorum=a "
	for _, c := range []struct{ properties, fields, want string }{
		{"", "", "site_file: has neither"},
		{"hbase.zookeeper.quorum=${unset}", "", `hbase.zookeeper.quorum: "${unset}" is not a host`},
		{found + "hbase.rpc.protection=auth-conf", "kerberos: {principal: me}", `"auth-conf" is not one of`},
		{found + "hbase.client.netty.tls.enabled=true", "", "tls.enabled: must be true"},
		{found + "hbase.zookeeper.property.client.secure=true", "", "zookeeper_tls.enabled: must be true"},
		{found, "zookeeper_trust_store: {path: t.jks}", "zookeeper_tls.enabled: must be true for zookeeper_trust_store"},
		{found, "tls: {enabled: true}, key_store: {password: p}", "key_store.path: is required"},
		{found, "tls: {enabled: true}, key_store: {path: absent.jks}", "key_store.path: open absent.jks"},
		{found, "kerberos: {keytab: absent}", "kerberos.keytab: open absent"},
		{found, "kerberos: {keytab: spec.go}", "is not a keytab"},
		{found, "kerberos: {keytab: k, credential_cache: c}", "together with keytab"},
		{found, "kerberos: {principal: me@}", "is not a principal"},
	} {
		_, err := withSite(t, c.properties, c.fields)
		assert.ErrorContains(t, err, c.want)
	}
}
