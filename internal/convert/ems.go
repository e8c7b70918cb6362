package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// ems translates the keys of Celonis's connector.
func (c *conversion) ems(value partShape) sink {
	c.ownKeys = []string{"connect.ems.*"}
	config := c.in(c.config, "connect.ems.")
	processors := c.emsShaping(config, value)
	limits := batchLimits{
		count:     config.get("commit.records").orAssume("50000"),
		period:    config.get("commit.interval.ms").orAssume("10000"),
		fileBytes: config.get("commit.size.bytes").orAssume("20000000"),
	}
	keys := config.get("data.primary.key")
	hasKeys := len(keys.names()) > 0
	output := slices.Concat([]node{
		field("endpoint", config.get("endpoint").required().address("EMS_ENDPOINT")),
		field("authorization", emsAuthorization(config.get("authorization.key").required())),
		config.get("target.table").required().as("table"),
		config.get("connection.id").as("connection_id"),
		config.get("client.id").as("client_id"),
		field("primary_keys", keys.list()),
		field("allow_null_primary_keys", config.get("allow.null.pk").boolean()),
		config.get("order.field.name").ignoreIf(!hasKeys, "there is no primary key").as("order_field"),
		field("fallback_varchar_length", config.get("data.fallback.varchar.length").number()),
		field("embed_kafka_metadata", config.get("embed.kafka.metadata").boolean()),
		field("decimals_to_double", config.get("convert.decimals.to.double").boolean()),
		compat("As the connector wrote them: microseconds are plain INT64, and a null takes its default."),
		field("max_file_bytes", limits.maxFileBytes()),
	}, emsFiles(config), emsRetries(config), []node{
		emsProxy(config.under("proxy.")),
		section("pool",
			field("max_idle", config.get("pool.max.idle").number()),
			field("keep_alive", config.get("pool.keepalive").timeout()),
			field("explicit_close", config.get("pool.explicit.close").boolean())),
	})
	return sink{
		processors:   processors,
		output:       component("ems", classKey, output...),
		batching:     limits.fields("One file for each partition, at the first of these limits."),
		skipsInvalid: config.get("error.policy.continue.on.invalid.input"),
	}
}

var authorizationScheme = regexp.MustCompile(`^(?i:AppKey|Bearer)\s*`)

func emsAuthorization(s setting) node {
	s = s.with(strings.TrimSpace(strings.NewReplacer(`"`, "", "\u00a0", " ").Replace(s.value)))
	scheme := authorizationScheme.FindString(s.value)
	if key := s.with(s.value[len(scheme):]); scheme != "" && key.isReference() {
		variable := key.partsNamed("EMS_KEY")[0]
		variable.Literal = scheme
		return s.own(yamlout.Text(variable))
	}
	if s.present() && scheme == "" && !s.hasReference() && !s.isRedacted() {
		s.refuse("must start with AppKey or Bearer")
	}
	return s.secret("EMS_AUTHORIZATION", "the whole value, AppKey or Bearer included, of")
}

// isRedacted reports whether a tool or a person has blanked a secret out.
func (s setting) isRedacted() bool {
	return strings.ContainsAny(s.value[:1], "*•<[$") || s.is("redacted", "hidden")
}

func emsFiles(config scope) []node {
	config.ignore("a file's size is checked for every row", "parquet.write.flush.records")
	inMemory := config.get("inmemfs.enable")
	const noFiles = "files are built in memory"
	return []node{
		field("row_group_bytes", config.get("parquet.row.group.size.bytes").number()),
		field("in_memory", inMemory.boolean()),
		config.get("tmp.dir").ignoreIf(inMemory.is("true"), noFiles).as("tmp_dir"),
		field("keep_files", config.get("debug.keep.parquet.files").ignoreIf(inMemory.is("true"), noFiles).boolean()),
	}
}

func emsRetries(config scope) []node {
	policy, interval := config.get("error.policy"), config.get("retry.interval")
	retryInterval := interval.millis()
	if (policy.is("retry") || policy.hasReference()) && !interval.present() {
		retryInterval = interval.with("60000").millis().Because("What the connector waited, though its manual says one second.")
	}
	return []node{
		field("error_policy", policy.choice("throw", "retry", "continue")),
		field("max_retries", config.get("max.retries").number()),
		field("retry_interval", retryInterval),
		field("batch_timeout", config.get("sink.put.timeout.ms").timeout()),
	}
}

func emsProxy(config scope) node {
	host, port := config.get("host"), config.get("port")
	kind := config.get("type")
	if !host.present() && !port.present() {
		const reason = "there is no proxy host"
		kind.ignoreIf(kind.hasReference(), reason).oneOf("HTTP", "SOCKS4", "SOCKS5")
		kind.ignore(reason)
		config.ignore(reason, "auth.type", "auth.username", "auth.password")
		return node{}
	}
	if kind.is("SOCKS4") {
		config.c.report.check("%s: nekton speaks SOCKS5, as the connector did under either name.", kind.key)
		kind = kind.with("socks5")
	}
	fields := []node{field("type", kind.choice("http", "socks5")), host.required().as("host"), field("port", port.required().number())}
	if auth := config.get("auth.type"); auth.hasReference() && config.has("auth.username") {
		config.c.report.assume("%s gives BASIC, since there is a username.", auth.key)
	} else if auth.ignoreIf(auth.hasReference(), "there is no username").oneOf("BASIC") == "" {
		config.ignore("the connector signs in only with proxy.auth.type=BASIC", "auth.username", "auth.password")
		return section("proxy", fields...)
	}
	return section("proxy", append(fields,
		config.get("auth.username").required().as("username"),
		field("password", config.get("auth.password").required().secret("EMS_PROXY_PASSWORD", wholeValue)))...)
}
