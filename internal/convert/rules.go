package convert

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

// rules translates kafka-transform's own keys.
func (c *conversion) rules(config scope) node {
	kind := config.get("rules.type")
	var fields []node
	if isLocal := config.has("rules.local"); kind.hasReference() && isLocal != config.has("rules.url") {
		kind.ignore("only one of rules.local and rules.url is given")
		kind = kind.with(map[bool]string{true: "local"}[isLocal])
	}
	if kind.oneOf("remote", "local") == "local" || c.report.hasRefused(kind.key) && config.has("rules.local") {
		local := config.get("rules.local").required()
		fields = []node{field("rules", localRules(local))}
		c.reportDepartures(local)
		config.ignore("the rules are local", "rules.url", "retry.maxExecutions", "retry.baseWait", "retry.maxWait", "sync.timeout", "play.*")
	} else {
		fields = remoteRules(config)
		c.reportDepartures(setting{})
	}
	config.ignore("there is no JVM", "akka.*")

	// These may hold spaces and ${, so they are taken exactly as they are.
	exactly := func(key, name string) node {
		s := config.get(key)
		if !s.given() {
			return node{}
		}
		s.refuseSubstituted()
		return field(name, s.own(yamlout.String(s.entry.Value)))
	}
	return component("rules_transform", kind.key, append(fields,
		section("syntax",
			exactly("JsonTemplate.delimiters.start", "start"),
			exactly("JsonTemplate.delimiters.end", "end"),
			exactly("JsonTemplate.fieldSeparator", "field_separator"),
			exactly("JsonTemplate.metaPrefix", "meta_prefix"),
			exactly("JsonTemplate.thisIdentifier", "this_identifier"),
			exactly("JsonTemplate.commandPrefix", "command_prefix")),
		exactly("LuceneMatcher.fieldSeparator", "query_field_separator"),
		section("query", compat("As in kafka-transform, [10 TO *] matches 19.99, and [0.0 TO 9.0] matches 5.")))...)
}

// localRules stay JSON text, which keeps the order of keys and the form of numbers.
func localRules(s setting) node {
	if !s.present() || s.isReference() {
		return s.text()
	}
	s.refuseSubstituted()
	rules := jsontext.Value(s.value)
	if rules.Indent(jsontext.WithIndent("  ")) != nil {
		return s.own(yamlout.String(s.value)) // the processor will say what is wrong
	}
	text := strings.ReplaceAll(string(rules), "${", `\u0024{`)
	n := s.own(yamlout.String(text))
	if text != string(rules) {
		n.Comment = `\u0024 is a dollar sign that must not start an environment variable.`
	}
	return n
}

// refuseSubstituted is for a value that is copied as text, references and all.
func (s setting) refuseSubstituted() {
	if s.entry.Substituted {
		s.refuse("a shell or Compose would fill in a variable here; write its value in, or protect the $ with single quotes in a shell and as $$ in Compose")
	}
}

func remoteRules(config scope) []node {
	url, local := config.get("rules.url"), config.get("rules.local")
	if local.ignore("rules.type is not local"); !url.present() {
		url.refuse("is required, unless rules.type is local")
	}
	client := config.under("play.ws.")
	fields := []node{
		field("url", url.address("RULES_URL")),
		field("expire_after", client.get("cache.expire").hoconDuration()),
		field("timeout", client.get("timeout.request").hoconDuration()),
		field("connect_timeout", client.get("timeout.connection").hoconDuration()),
		field("idle_timeout", client.get("timeout.idle").hoconDuration()),
		section("headers", client.get("useragent").as("User-Agent")),
		section("tls", field("enabled", client.get("ssl.loose.acceptAnyCertificate").boolean()), field("skip_cert_verify", client.get("ssl.loose.acceptAnyCertificate").boolean())),
		section("retry",
			field("max_retries", config.get("retry.maxExecutions").number()),
			field("base_wait", config.get("retry.baseWait").hoconDuration()),
			field("max_wait", config.get("retry.maxWait").hoconDuration()),
			field("timeout", config.get("sync.timeout").hoconDuration())),
	}
	client.refuse("remove this key, and give the processor its certificates in tls", "ssl.*")
	client.requireDefault("followRedirects", "nekton always follows redirects", "true")
	if cache := client.get("cache.enabled"); cache.is("false") || cache.hasReference() {
		client.c.report.check("%s: without a cache, each record got the newest rules. nekton keeps them for as long as the server's Cache-Control or refresh_interval says.", cache.key)
	} else {
		cache.ignore("nekton works this way already")
	}
	client.ignore("nekton runs its own HTTP client and cache", "compressionEnabled", "useProxyProperties", "ahc.*", "cache.name", "cache.heuristics.enabled")
	return fields
}

var (
	amountAndUnit = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([a-zµ]*)$`)
	hoconUnits    = map[string]time.Duration{
		"ns nano nanos nanosecond nanoseconds":        time.Nanosecond,
		"us µs micro micros microsecond microseconds": time.Microsecond,
		" ms milli millis millisecond milliseconds":   time.Millisecond, // also without a unit
		"s sec secs second seconds":                   time.Second,
		"m min mins minute minutes":                   time.Minute,
		"h hour hours":                                time.Hour,
		"d day days":                                  24 * time.Hour,
	}
)

// hoconDuration reads a duration such as "50 millis".
func (s setting) hoconDuration() node {
	switch {
	case !s.present():
		return s.own(node{})
	case s.hasReference():
		return s.own(yamlout.Text(s.derived(s.variableHint(), "what %s gives, written as 50ms, 5s or 30m", s.key)))
	case s.is("null", "inf", "infinite"):
		return s.own(duration(forever))
	}
	if match := amountAndUnit.FindStringSubmatch(strings.ToLower(s.value)); match != nil {
		amount, _ := strconv.ParseFloat(match[1], 64) // infinite if it is too large
		for names, unit := range hoconUnits {
			if slices.Contains(strings.Split(names, " "), match[2]) {
				return s.own(duration(max(time.Duration(min(amount*float64(unit), float64(forever))), time.Millisecond)))
			}
		}
	}
	s.refuse("%.40q is not a duration such as 50 millis or 5 seconds", s.value)
	return s.own(node{})
}
