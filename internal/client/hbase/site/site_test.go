package site

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func write(t require.TestingT, dir, name, text string) string {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	return filepath.Join(dir, name)
}

func TestHadoopsFormat(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("SITE_REALM", "R")
	write(t, dir, "shared.xml", `<configuration><property name="domain" value="example"/></configuration>`)
	file, err := Read(write(t, dir, "hbase-site.xml", `<?xml version="1.0" encoding="ISO-8859-1"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<!-- M`+"\xfc"+`ller: <property><name>commented</name><value>out</value></property> -->
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <xi:include href="shared.xml"/>
  <xi:include href="absent.xml"><xi:fallback><property><name>fallback</name><value>TRUE</value></property></xi:fallback></xi:include>
  <property><name>quorum</name><value>old</value></property>
  <property>
    <name> quorum </name>
    <value>a.${domain},
      b.${domain}</value>
    <final>true</final>
    <description>The <b>servers</b></description>
  </property>
  <property><name>quorum</name><value>too late</value></property>
  <property><name>principal</name><value>${env.SITE_USER:-hbase}/_HOST@${env.SITE_REALM}</value></property>
  <property><name>circle</name><value>${circle}</value></property>
</configuration>`))
	require.NoError(t, err)
	assert.Equal(t, []string{"a.example", "b.example"}, file.List("quorum"))
	assert.Equal(t, "hbase/_HOST@R", file.Get("principal"))
	assert.Equal(t, "${circle}", file.Get("circle"))
	assert.True(t, file.IsTrue("fallback"))
	assert.Empty(t, file.Get("commented"))
}

func TestAFaultyFileSaysWhere(t *testing.T) {
	for text, want := range map[string]string{
		"<configuration>\n<value>&hunter2;</value>":                 "site.xml: line 2: the XML is not well-formed",
		"hbase.zookeeper.quorum=a":                                  "expected XML with a <configuration>",
		"<project/>":                                                "expected XML with a <configuration>",
		`<configuration><include href="site.xml"/></configuration>`: "include each other",
	} {
		_, err := Read(write(t, t.TempDir(), "site.xml", text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestPropertiesAreReadAsTheyWereWritten(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.StringMatching(`[a-z.]{1,5}`), rapid.StringMatching(`[\w<>&'"é,]{0,8}`)).Draw(t, "properties")
		var text strings.Builder
		for name, value := range want {
			fmt.Fprintf(&text, "<property>\r\n<name>%s</name><value> ", name)
			require.NoError(t, xml.EscapeText(&text, []byte(value)))
			text.WriteString("\n</value></property>")
		}
		mark := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark")
		file, err := Read(write(t, dir, "site.xml", mark+"<configuration>"+text.String()+"</configuration>"))
		require.NoError(t, err)
		require.Len(t, file, len(want))
		for name, value := range want {
			require.Equal(t, value, file.Get(name))
		}
	})
}

func FuzzSite(f *testing.F) {
	f.Add(`<configuration><property><name>a</name><value>${a}${b}</value></property></configuration>`)
	f.Fuzz(func(t *testing.T, text string) {
		root, err := parse([]byte(text))
		if file := (File{}); err == nil && file.add(root, "", maxDepth) == nil { // at that depth, no file is read
			for name := range file {
				require.NotContains(t, file.List(name), "")
			}
		}
	})
}
