package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

var (
	jdbcScheme  = regexp.MustCompile(`^(?i:jdbc):(\w{1,30}):`)
	jdbcDrivers = map[string]string{"postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}

	// harmlessParameters tune a Java driver. Like those below, they are in lower case.
	harmlessParameters = []string{
		"rewritebatchedinserts", "stringtype", "tcpkeepalive", "preparethreshold", "targetservertype", "sockettimeout", "logintimeout", "connecttimeout",
		"rewritebatchedstatements", "useunicode", "characterencoding", "allowpublickeyretrieval", "autoreconnect", "useserverprepstmts",
		"cacheprepstmts", "usebulkstmts", "nullcatalogmeanscurrent", "nulldatabasemeanscurrent", "zerodatetimebehavior", "uselegacydatetimecode",
	}
	postgresParameters = map[string]string{
		"sslmode": "sslmode", "sslrootcert": "sslrootcert", "currentschema": "search_path", "applicationname": "application_name", "options": "options",
	}
	mysqlTLSModes = map[string]string{
		"disabled": "false", "disable": "false", "preferred": "preferred", "required": "skip-verify", "trust": "skip-verify",
		"verify_ca": "true", "verify-ca": "true", "verify_identity": "true", "verify-full": "true",
	}
)

// jdbcURL is a URL whose parts may hold references, which net/url would refuse.
type jdbcURL struct {
	setting
	scheme, hosts, database string
	// parameters are by their names in lower case, still percent-encoded. Each is
	// removed once it is translated.
	parameters map[string]string
}

func (u jdbcURL) take(name string) string {
	defer delete(u.parameters, name)
	return u.parameters[name]
}

// connection returns the driver, and the output's fields that reach the database.
func (j jdbcSink) connection() (driver string, fields []node) {
	address, dialect := j.get("connection.url").required(), j.get("dialect.name")
	user, password := j.either("connection.user", "connection.username"), j.get("connection.password")
	var dsn node
	var stores []node
	if address.isReference() {
		switch dialect.oneOf("PostgreSqlDatabaseDialect", "MySqlDatabaseDialect") {
		case "PostgreSqlDatabaseDialect":
			driver = "postgres"
		case "MySqlDatabaseDialect":
			driver = "mysql"
		default:
			address.refuse("comes from a variable, so the database is unknown; write the URL in, or set dialect.name to PostgreSqlDatabaseDialect or MySqlDatabaseDialect")
		}
		dsn = address.own(yamlout.Secret(address.derived("SQL_DSN", "the database in %s, as a DSN and not a JDBC URL", address.key)))
	} else if u, ok := parseJDBCURL(address); ok {
		dialect.ignore("the URL names the database")
		driver = jdbcDrivers[u.scheme]
		user, password = u.credential("user", user), u.credential("password", password)
		dsn, stores = u.dsn(driver)
	}
	return driver, append([]node{
		field("driver", onlyIf(driver != "", yamlout.String(driver))),
		field("dsn", dsn),
		user.as("username"),
		field("password", password.secret("SQL_PASSWORD", "the password in")),
	}, stores...)
}

func parseJDBCURL(s setting) (u jdbcURL, ok bool) {
	match := jdbcScheme.FindStringSubmatch(s.value)
	if match == nil {
		if s.present() {
			s.refuse("is not a JDBC URL")
		}
		return u, false
	}
	u = jdbcURL{setting: s, scheme: strings.ToLower(match[1]), parameters: map[string]string{}}
	if jdbcDrivers[u.scheme] == "" {
		s.refuse("%s is not supported; sql_upsert writes to PostgreSQL, MySQL and MariaDB", u.scheme)
		return u, false
	}
	rest, query, _ := cutOutsideReferences(s.value[len(match[0]):], '?')
	rest, plain := strings.CutPrefix(rest, "//")
	u.hosts, u.database, _ = cutOutsideReferences(rest, '/')
	if !plain || strings.ContainsAny(rest, "@(;") || u.scheme != "postgresql" && strings.Contains(u.hosts, ",") {
		s.refuse("only the form jdbc:%s://host:port/database?name=value is supported, with several hosts for PostgreSQL alone", u.scheme)
		return u, false
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, given := strings.Cut(pair, "="); given {
			u.parameters[strings.ToLower(name)] = value
		} else if name != "" {
			u.parameters[strings.ToLower(name)] = "true"
		}
	}
	return u, true
}

// credential prefers the URL's, as the Java drivers do.
func (u jdbcURL) credential(name string, given setting) setting {
	encoded := u.take(name)
	if encoded == "" {
		return given
	}
	given.ignore("the URL has its own")
	return u.with(unescapeParameter(encoded))
}

func (u jdbcURL) dsn(driver string) (_ node, stores []node) {
	var dsn string
	if driver == "postgres" {
		dsn = u.postgresDSN()
	} else {
		mode := u.mysqlTLS()
		dsn, stores = u.mysqlDSN(mode), u.mysqlStores(mode)
	}
	var unknown []string
	for name := range u.parameters {
		if !slices.Contains(harmlessParameters, name) {
			unknown = append(unknown, name)
		}
	}
	if slices.Sort(unknown); len(unknown) > 0 {
		u.refuse("nekton has no counterpart of the parameters %.40q; remove them, and set what they did in the output's dsn, tls or time_zone", unknown)
	}
	return u.with(dsn).text(), stores
}

func (u jdbcURL) postgresDSN() string {
	if strings.EqualFold(u.take("ssl"), "true") {
		u.parameters["sslmode"] = cmp.Or(u.parameters["sslmode"], "verify-full")
	}
	var query []string
	for java, libpq := range postgresParameters {
		if value := u.take(java); value != "" {
			query = append(query, libpq+"="+strings.ReplaceAll(value, "+", "%20"))
		}
	}
	slices.Sort(query)
	return strings.TrimSuffix("postgres://"+u.hosts+"/"+u.database+"?"+strings.Join(query, "&"), "?")
}

func (u jdbcURL) has(name, value string) bool { return strings.EqualFold(u.parameters[name], value) }

// mysqlTLS returns the value of a DSN's tls parameter.
func (u jdbcURL) mysqlTLS() string {
	mode := strings.ToLower(u.take("sslmode"))
	tls := mysqlTLSModes[mode]
	switch {
	case mode != "" && tls == "":
		u.refuse("sslMode is not one that nekton knows")
	case mode != "":
	case u.has("usessl", "false"):
		tls = "false"
	case u.has("verifyservercertificate", "true"), u.has("usessl", "true") && u.scheme == "mariadb":
		tls = "true"
	case u.has("requiressl", "true"), u.has("usessl", "true"):
		tls = "skip-verify"
	default:
		tls = "preferred"
	}
	for _, name := range []string{"usessl", "requiressl", "verifyservercertificate"} {
		u.take(name)
	}
	return tls
}

func (u jdbcURL) mysqlDSN(tls string) string {
	for _, name := range []string{"servertimezone", "connectiontimezone"} {
		if u.has(name, "UTC") {
			u.take(name)
		}
	}
	return "tcp(" + u.hosts + ")/" + u.database + "?tls=" + tls
}
