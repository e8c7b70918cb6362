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
	supported := append(slices.Clip(withPassword), "OAUTHBEARER")
	if !mechanism.hasReference() && !mechanism.is(supported...) {
		if mechanism.present() {
			mechanism.refuse("nekton has no %.40s; it has %s", mechanism.value, strings.Join(supported, ", "))
		} else {
			mechanism.refuse("is absent, which means GSSAPI (Kerberos); nekton has %s", strings.Join(supported, ", "))
		}
		config.ignore("the mechanism is refused", "*")
		return node{}
	}

	l := readLogin(jaas, owner)
	var fields []node
	if mechanism.is("OAUTHBEARER") || mechanism.hasReference() && strings.Contains(jaas.value, "OAuthBearerLoginModule") {
		fields = append([]node{field("mechanism", mechanism.choice("OAUTHBEARER"))}, l.oauth(config.under("oauthbearer."))...)
	} else {
		fields = append([]node{field("mechanism", mechanism.choice(withPassword...))}, l.userAndPassword()...)
		config.ignore("the mechanism is not OAUTHBEARER", "oauthbearer.*")
	}
	l.finish()
	const custom = "nekton cannot run a Java class to sign in"
	config.requireDefault("login.callback.handler.class", custom, "OAuthBearerLoginCallbackHandler", "JaasClientOauthLoginCallbackHandler")
	config.refuse(custom, "login.class", "client.callback.handler.class")
	config.ignore("nekton renews its own tokens", "login.refresh.*", "login.retry.*", "login.connect.timeout.ms", "login.read.timeout.ms")
	config.ignore("the mechanism is not GSSAPI", "kerberos.*")
	return section("sasl", fields...)
}

// login is a JAAS text, whose options are taken one by one.
type login struct {
	jaas    setting
	owner   string
	options map[string]string // nil if the text is not at hand
}

func readLogin(jaas setting, owner string) login {
	l := login{jaas: jaas, owner: owner}
	if !jaas.present() || jaas.isReference() {
		return l
	}
	parsed, err := configfile.ReadJAAS(jaas.value)
	if err != nil {
		jaas.refuse("%v", err)
	} else if !jaas.with(simpleName(parsed.Module)).is("PlainLoginModule", "ScramLoginModule", "OAuthBearerLoginModule") {
		jaas.refuse("nekton has no counterpart of this login module")
	}
	l.options = parsed.Options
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

// credentials returns the fields for a user's or a client's name and secret.
// What the text does not show becomes a variable.
func (l login) credentials(user, password setting, userWord, passwordWord string) []node {
	unseen := func(word, name string) yamlout.Part {
		where := "the JAAS text that " + l.jaas.key + " refers to"
		if !l.jaas.present() {
			where = "the JVM's JAAS file, since there is no " + l.jaas.key
		}
		return l.jaas.c.variables.holding(word+where, l.owner+name, "the "+word+" in "+where)
	}
	userNode, passwordNode := user.own(yamlout.Text(user.partsNamed(l.owner+"_USERNAME")...)), password.secret(l.owner+"_PASSWORD", "the "+passwordWord+" in")
	switch {
	case user.present() && password.present():
	case l.options == nil:
		userNode, passwordNode = yamlout.Text(unseen(userWord, "_USERNAME")), yamlout.Secret(unseen(passwordWord, "_PASSWORD"))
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
