package hbase

import (
	"cmp"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/client/hbase/site"
	"github.com/nekton/nekton/internal/plugin"
)

const (
	defaultZnodeParent = "/hbase"
	zooKeeperPort      = "2181"
	masterPort         = "16000"
	regionServerPort   = "16020"
)

// readCluster reads how to reach the cluster. A field wins over the site file.
func readCluster(c plugin.Config) hbase.Config {
	var file site.File
	if path := strings.TrimSpace(c.String("site_file")); path != "" {
		var err error
		file, err = site.Read(path)
		c.Check("site_file", err)
	}
	cluster := hbase.Config{
		ZooKeeper:    checkAddresses(c, "zookeeper_quorum", c.Names("zookeeper_quorum"), zooKeeperPort),
		ZnodeParent:  c.NonBlank("zookeeper_znode_parent"),
		Masters:      checkAddresses(c, "masters", c.Names("masters"), masterPort),
		User:         c.NonBlank("user"),
		Kerberos:     readKerberos(c, file),
		TLS:          c.TLS("tls"),
		ZooKeeperTLS: c.TLS("zookeeper_tls"),
		Timeout:      c.Duration("timeout", time.Millisecond),
	}
	switch {
	case len(cluster.ZooKeeper) > 0 && len(cluster.Masters) > 0:
		c.Failf("zookeeper_quorum", "set either this or masters")
	case len(cluster.ZooKeeper)+len(cluster.Masters) > 0:
	case file != nil:
		cluster.ZooKeeper, cluster.Masters = seedsIn(c, file)
	case strings.TrimSpace(c.String("site_file")) == "":
		c.Failf("zookeeper_quorum", "set either this or masters, or site_file")
	}
	if cluster.ZnodeParent == defaultZnodeParent {
		cluster.ZnodeParent = cmp.Or(file.Get("zookeeper.znode.parent"), defaultZnodeParent)
	}
	if !strings.HasPrefix(cluster.ZnodeParent, "/") {
		c.Failf("zookeeper_znode_parent", "must start with /")
	}
	checkSiteTLS(c, file, cluster)
	return cluster
}

// seedsIn returns where the Java client would start from.
func seedsIn(c plugin.Config, file site.File) (quorum, masters []string) {
	list := func(key, portKey, port string) []string {
		return checkAddresses(c, "site_file: "+key, file.List(key), cmp.Or(file.Get(portKey), port))
	}
	const portKey = "hbase.zookeeper.property.clientPort"
	quorum = list("hbase.client.zookeeper.quorum", "hbase.client.zookeeper.property.clientPort", cmp.Or(file.Get(portKey), zooKeeperPort))
	if len(quorum) == 0 {
		quorum = list("hbase.zookeeper.quorum", portKey, zooKeeperPort)
	}
	masters = list("hbase.client.bootstrap.servers", "hbase.regionserver.port", regionServerPort)
	if len(masters) == 0 {
		masters = list("hbase.masters", "hbase.master.port", masterPort)
	}
	registry := file.Get("hbase.client.registry.impl")
	switch asksMasters := strings.HasSuffix(registry, ".MasterRegistry") || strings.HasSuffix(registry, ".RpcConnectionRegistry"); {
	case len(masters) > 0 && (asksMasters || len(quorum) == 0):
		return nil, masters
	case len(quorum) == 0:
		c.Failf("site_file", "has neither hbase.zookeeper.quorum nor hbase.masters; set zookeeper_quorum or masters")
	}
	return quorum, nil
}

// checkSiteTLS keeps nekton from sending in the clear what the site's own clients encrypt.
// It leaves the site's stores alone, which may be the servers' own.
func checkSiteTLS(c plugin.Config, file site.File, cluster hbase.Config) {
	if key := "hbase.client.netty.tls.enabled"; file.IsTrue(key) && cluster.TLS == nil {
		c.Failf("tls.enabled", "must be true, since site_file sets %s; name the stores in trust_store and key_store", key)
	}
	for _, key := range []string{"hbase.zookeeper.property.client.secure", "zookeeper.client.secure"} {
		if file.IsTrue(key) && cluster.ZooKeeperTLS == nil && len(cluster.ZooKeeper) > 0 {
			c.Failf("zookeeper_tls.enabled", "must be true, since site_file sets %s; name the stores in zookeeper_trust_store and zookeeper_key_store", key)
		}
	}
}

// checkAddresses gives each address a port.
func checkAddresses(c plugin.Config, field string, addresses []string, defaultPort string) []string {
	for i, address := range addresses {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host, port = strings.Trim(address, "[]"), defaultPort
		}
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/ ${") || strings.Contains(host, ":") && net.ParseIP(host) == nil {
			c.Failf(field, "%q is not a host or a host:port", address)
		}
		addresses[i] = net.JoinHostPort(host, port)
	}
	return addresses
}
