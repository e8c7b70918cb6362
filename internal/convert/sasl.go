package convert

import (
	"maps"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/convert/yamlout"
)

// sasl translates a client's sasl.* keys.
func (c *conversion) sasl(config scope, owner string) node {
	mechanism, jaas := config.get("mechanism"), config.get("jaas.config")
	withPassword := []string{"SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"}
	supported := append(slices.Clip(withPassword), "OAUTHBEARER", "GSSAPI")
	mechanism = mechanism.orAssume("GSSAPI") // Kafka's default
	if !mechanism.hasReference() && !mechanism.is(supported...) {
		mechanism.refuse("nekton has no %.40s; it has %s", mechanism.value, strings.Join(supported, ", "))
		config.ignore("the mechanism is refused", "*")
		return node{}
	}

	l := readLogin(jaas, owner)
	// If the mechanism is a reference, the login module shows which it is.
	uses := func(name, module string) bool {
		return mechanism.is(name) || mechanism.hasReference() && l.module == module
	}
	if l.module != "" && uses("GSSAPI", kerberosModule) != (l.module == kerberosModule) {
		mechanism.refuse("is %s, which does not go with the login module in %s", mechanism.value, jaas.key)
		config.ignore("the mechanism is refused", "*")
		return node{}
	}
	var fields []node
	switch {
	case uses("GSSAPI", kerberosModule):
		fields = []node{field("mechanism", mechanism.choice("GSSAPI")), l.kerberos(config.under("kerberos."))}
	case uses("OAUTHBEARER", "OAuthBearerLoginModule"):
		fields = append([]node{field("mechanism", mechanism.choice("OAUTHBEARER"))}, l.oauth(config.under("oauthbearer."))...)
	default:
		fields = append([]node{field("mechanism", mechanism.choice(withPassword...))}, l.userAndPassword()...)
	}
	if !uses("OAUTHBEARER", "OAuthBearerLoginModule") {
		config.ignore("the mechanism is not OAUTHBEARER", "oauthbearer.*")
	}
	l.finish()
	const custom = "nekton cannot run a Java class to sign in"
	config.requireDefault("login.callback.handler.class", custom, "OAuthBearerLoginCallbackHandler", "JaasClientOauthLoginCallbackHandler")
	config.refuse(custom, "login.class", "client.callback.handler.class")
	config.ignore("nekton renews its own tokens", "login.refresh.*", "login.retry.*", "login.connect.timeout.ms", "login.read.timeout.ms")
	if !uses("GSSAPI", kerberosModule) {
		config.ignore("the mechanism is not GSSAPI", "kerberos.*")
	}
	return section("sasl", fields...)
}

// login is a JAAS text, whose options are taken one by one.
type login struct {
	jaas    setting
	owner   string
	module  string            // without its package; empty if the text is not at hand
	options map[string]string // nil if the text is not at hand
}

func readLogin(jaas setting, owner string) login {
	l := login{jaas: jaas, owner: owner}
	if !jaas.present() || jaas.isReference() {
		return l
	}
	parsed, err := configfile.ReadJAAS(jaas.value)
	l.module, l.options = simpleName(parsed.Module), parsed.Options
	if err != nil {
		jaas.refuse("%v", err)
	} else if !jaas.with(l.module).is("PlainLoginModule", "ScramLoginModule", "OAuthBearerLoginModule", kerberosModule) {
		jaas.refuse("nekton has no counterpart of this login module")
	}
	return l
}

// take returns the first of the options that is there.
func (l login) take(names ...string) setting {
	for _, name := range names {
		if value, ok := l.options[name]; ok {
			delete(l.options, name)
			return l.jaas.with(value)
		}
	}
	return l.jaas.with("")
}

// unseen returns a variable for an option of a JAAS text that is not at hand.
func (l login) unseen(option, suffix string) yamlout.Part {
	where := "the JAAS text that " + l.jaas.key + " refers to"
	if !l.jaas.present() {
		where = "the JVM's JAAS file, since there is no " + l.jaas.key
	}
	return l.jaas.c.variables.holding(option+where, l.owner+suffix, "the "+option+" in "+where)
}

// credentials returns the fields for a user's or a client's name and secret.
// What the text does not show becomes a variable.
func (l login) credentials(user, password setting, userWord, passwordWord string) []node {
	userNode, passwordNode := user.own(yamlout.Text(user.partsNamed(l.owner+"_USERNAME")...)), password.secret(l.owner+"_PASSWORD", "the "+passwordWord+" in")
	switch {
	case user.present() && password.present():
	case l.options == nil:
		userNode, passwordNode = yamlout.Text(l.unseen(userWord, "_USERNAME")), yamlout.Secret(l.unseen(passwordWord, "_PASSWORD"))
	default:
		l.jaas.refuse("needs a %s and a %s", userWord, passwordWord)
	}
	return []node{field("username", userNode), field("password", passwordNode)}
}

func (l login) userAndPassword() []node {
	if l.take("tokenauth").is("true") {
		l.jaas.refuse("nekton cannot sign in with a delegation token")
	}
	return l.credentials(l.take("username"), l.take("password"), "username", "password")
}

// oauth knows the options of Kafka's own handler and of Strimzi's.
func (l login) oauth(config scope) []node {
	either := func(key string, options ...string) setting {
		option := l.take(options...)
		if found := config.get(key); found.present() || !option.present() {
			return found
		}
		return option
	}
	var extensions []node
	for _, option := range slices.Sorted(maps.Keys(l.options)) {
		for _, prefix := range []string{"extension_", "oauth.sasl.extension."} {
			if name, ok := strings.CutPrefix(option, prefix); ok {
				extensions = append(extensions, l.take(option).as(name))
			}
		}
	}
	config.ignore("only brokers check a token", "jwks.*", "expected.*", "scope.claim.name", "sub.claim.name", "clock.skew.seconds")
	config.ignore("nekton tries both encodings", "header.urlencode")
	if token := l.take("oauth.access.token"); token.present() {
		return []node{field("token", token.secret(l.owner+"_TOKEN", "the token in")), section("extensions", extensions...)}
	}

	url, scopes := either("token.endpoint.url", "oauth.token.endpoint.uri").required(), either("scope", "scope", "oauth.scope")
	if strings.HasPrefix(url.value, "file:") {
		url.refuse("nekton cannot read a token from a file")
	}
	return append(
		l.credentials(either("client.credentials.client.id", "clientId", "oauth.client.id"),
			either("client.credentials.client.secret", "clientSecret", "oauth.client.secret"), "client id", "client secret"),
		field("token_url", url.address(l.owner+"_TOKEN_URL")),
		field("scopes", scopes.with(strings.ReplaceAll(scopes.value, " ", ",")).list()),
		section("extensions", extensions...),
	)
}

// finish refuses any JAAS option that nothing has taken. It does not name them, since a
// misplaced quote can turn part of a password into an option's name.
func (l login) finish() {
	l.take("serviceName") // Kerberos's, and often copied along
	if len(l.options) > 0 {
		l.jaas.refuse("has options besides the credentials, scope and extensions, which nekton cannot honour")
	}
}
