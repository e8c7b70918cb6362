package ems

import (
	"math"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/nekton/nekton/internal/client/ems"
	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/client/http/tunnel"
	"github.com/nekton/nekton/internal/format/parquet"
	"github.com/nekton/nekton/internal/plugin"
)

type errorPolicy string

const (
	policyThrow    errorPolicy = "throw"
	policyRetry    errorPolicy = "retry"
	policyContinue errorPolicy = "continue"
)

type precision string

const (
	millis precision = "millis"
	micros precision = "micros"
)

const (
	maxVarcharLength = 65000
	minFileBytes     = 1024
)

type config struct {
	api     ems.Config
	types   parquet.Options
	file    parquet.FileOptions
	storage storage

	table         *plugin.Interpolation
	manyTables    bool // table is not static
	primaryKeys   []string
	sourceKeys    bool
	orderField    string
	kafkaMetadata bool
	columnTypes   columnTypes

	allowNullKeys bool
	policy        errorPolicy
	backoff       plugin.Backoff
	batchTimeout  time.Duration
}

func lint(c plugin.Config) (warnings []string) {
	conf := readConfig(c)
	if conf.policy == policyContinue {
		warnings = append(warnings, "error_policy: continue loses data: a failed upload and every bad record are skipped, unless the input's on_error is dead_letter. Prefer retry")
	}
	if conf.storage.inMemory && conf.storage.keep {
		warnings = append(warnings, "keep_files has no effect with in_memory")
	}
	return warnings
}

func readConfig(c plugin.Config) config {
	interval := c.Duration("retry_interval", time.Millisecond)
	conf := config{
		api:     readAPI(c),
		types:   parquet.Options{DecimalsToDouble: c.Bool("decimals_to_double"), DefaultForNull: c.Bool("compat"), FractionChangesType: c.Bool("compat")},
		file:    parquet.FileOptions{MaxBytes: c.Int("max_file_bytes", minFileBytes), RowGroupBytes: c.Int("row_group_bytes", 1)},
		storage: storage{inMemory: c.Bool("in_memory"), dir: strings.TrimSpace(c.String("tmp_dir")), keep: c.Bool("keep_files")},

		table:         c.Interpolation("table"),
		primaryKeys:   readPrimaryKeys(c),
		sourceKeys:    c.Bool("source_primary_keys"),
		orderField:    strings.TrimSpace(c.String("order_field")),
		kafkaMetadata: c.Bool("embed_kafka_metadata"),
		columnTypes:   readColumnTypes(c),

		allowNullKeys: c.Bool("allow_null_primary_keys"),
		policy:        plugin.Enum(c, "error_policy", policyThrow, policyRetry, policyContinue),
		backoff:       plugin.Backoff{First: interval, Max: interval, Attempts: 1 + c.Int("max_retries", 1)},
		batchTimeout:  c.Duration("batch_timeout", time.Millisecond),
	}
	if plugin.Enum(c, "timestamp_precision", millis, micros) == micros {
		conf.types.Fine = parquet.CutToMicros
	} else if c.Bool("compat") {
		conf.types.Fine = parquet.AsInConnect
	}

	if c.NonBlank("table"); conf.table != nil {
		_, static := conf.table.Static()
		conf.manyTables = !static
	}
	return conf
}

func readAPI(c plugin.Config) ems.Config {
	pool := c.In("pool")
	api := ems.Config{
		ConnectionID:          strings.TrimSpace(c.String("connection_id")),
		ClientID:              strings.TrimSpace(c.String("client_id")),
		FallbackVarcharLength: c.Int("fallback_varchar_length", 1),

		Timeout:       c.Duration("timeout", time.Millisecond),
		MaxIdle:       pool.Int("max_idle", 0),
		KeepAlive:     pool.Duration("keep_alive", time.Millisecond),
		ExplicitClose: pool.Bool("explicit_close"),
	}
	if api.FallbackVarcharLength > maxVarcharLength {
		c.Failf("fallback_varchar_length", "must be at most %d, not %d", maxVarcharLength, api.FallbackVarcharLength)
	}
	proxy, proxyHost := readProxy(c.In("proxy"))
	api.Proxy = proxy
	api.Endpoint = readURL(c, "endpoint", "https://TEAM.REALM.celonis.cloud/continuous-batch-processing/api/v1/POOL/items", proxyHost)
	if api.OAuth = readOAuth(c.In("oauth"), proxyHost); api.OAuth == nil {
		api.Authorization = readAuthorization(c)
	} else if strings.TrimSpace(c.String("authorization")) != "" {
		c.Failf("authorization", "cannot be set together with oauth")
	}
	return api
}

func readOAuth(c plugin.Config, proxyHost string) *httpclient.Grant {
	if strings.TrimSpace(c.String("token_url")+c.String("client_id")+c.String("client_secret")) == "" {
		return nil
	}
	readURL(c, "token_url", "https://TEAM.REALM.celonis.cloud/oauth2/token", proxyHost)
	return &httpclient.Grant{
		TokenURL: c.NonBlank("token_url"), ClientID: c.NonBlank("client_id"), ClientSecret: c.NonBlank("client_secret"), Scopes: c.Names("scopes"),
		URLField: "oauth.token_url", CredentialFields: "oauth.client_id, oauth.client_secret and oauth.scopes", RootsField: "tls.root_cas_file or trust_store",
	}
}

// readURL reads an address that credentials are sent to.
func readURL(c plugin.Config, field, example, proxyHost string) *url.URL {
	endpoint, err := url.Parse(c.NonBlank(field))
	switch {
	case err != nil || endpoint.Hostname() == "" || endpoint.Scheme != "https" && endpoint.Scheme != "http":
		c.Failf(field, "must be a URL such as %s", example)
	case endpoint.User != nil:
		c.Failf(field, "must not hold credentials; they belong in authorization or oauth")
	case endpoint.Scheme == "https":
	case !tunnel.IsLoopback(endpoint.Hostname()):
		c.Failf(field, "must use https, since the key is sent over plain http only to loopback")
	case proxyHost != "" && !tunnel.IsLoopback(proxyHost):
		c.Failf(field, "must use https, or the key would travel to the proxy in the clear")
	}
	return endpoint
}

var keyForm = regexp.MustCompile(`^(?i:AppKey|Bearer)\s*\S`)

func readAuthorization(c plugin.Config) string {
	value := strings.TrimSpace(strings.ReplaceAll(c.String("authorization"), `"`, ""))
	if !keyForm.MatchString(value) || !httpguts.ValidHeaderFieldValue(value) {
		c.Failf("authorization", `must be one line: "AppKey" or "Bearer", a space, and the key; or set oauth instead`)
	}
	return value
}

var keyColumn = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func readPrimaryKeys(c plugin.Config) (keys []string) {
	for _, key := range c.Names("primary_keys") {
		if !keyColumn.MatchString(key) {
			c.Failf("primary_keys", "%q is not a column name: use letters, digits and underscores, with no digit first. flatten turns a.b into a_b", key)
		}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func readProxy(c plugin.Config) (proxy *tunnel.Proxy, host string) {
	host, port := strings.Trim(c.String("host"), " \t\r\n[]"), c.Int("port", 0)
	proxy = &tunnel.Proxy{
		Protocol: plugin.Enum(c, "type", tunnel.HTTP, tunnel.SOCKS5),
		Address:  net.JoinHostPort(host, strconv.Itoa(port)),
		Username: c.String("username"),
		Password: c.String("password"),
	}
	_, notAnAddress := netip.ParseAddr(host)
	switch {
	case host == "" && port == 0 && proxy.Protocol == tunnel.HTTP && proxy.Username+proxy.Password == "":
		return nil, ""
	case host == "":
		c.Failf("host", "is required with the proxy's other fields")
	case notAnAddress != nil && strings.ContainsAny(host, ":/@"):
		c.Failf("host", "must be just a name or an address; the type, port and credentials have fields of their own")
	case port == 0 || port > math.MaxUint16:
		c.Failf("port", "is required with host, from 1 to 65535")
	case (proxy.Username == "") != (proxy.Password == ""):
		c.Failf("username", "and password are needed together")
	}
	return proxy, host
}
