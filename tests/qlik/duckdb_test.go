//go:build integration

package qlik

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

// resolved is a table as EMS would hold it: for each key, the row with the greatest
// order. The key and the order column are those that the uploads named.
const resolved = `(SELECT * FROM read_parquet('%s/*.parquet', union_by_name = true) QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %s DESC) = 1)`

func TestIntegrationFortyTablesEqualTheSourceInDuckDB(t *testing.T) {
	w := newWorld(t, kafkatest.StartFake(t).Cluster, 40, 2)
	w.live(3)

	root, sources := t.TempDir(), map[string]string{}
	for i, upload := range w.ems.Uploads() {
		name := upload.Query.Get("targetName")
		dir := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(dir, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".parquet")), upload.File, 0o600))
		sources[name] = fmt.Sprintf(resolved, dir, upload.Query.Get("primaryKeys"), upload.Query.Get("duplicateRemovalOrderColumn"))
	}
	require.Len(t, sources, len(w.tables))
	queries := []string{"Query"}
	for _, tb := range w.tables {
		queries = append(queries,
			`SELECT DISTINCT typeof(COLUMNS('^(MANDT|ID|NETWR|ERDAT|CHANGED|ADDED)$')) AS "\1" FROM (SELECT MANDT, ID, NETWR, ERDAT, CHANGED, ADDED FROM `+sources[tb.topic()]+`)`,
			`SELECT MANDT, ID, printf('%.2f', NETWR), ERDAT::VARCHAR, strftime(CHANGED, '%Y-%m-%d %H:%M:%S.%g'), NOTE, ADDED FROM `+sources[tb.topic()]+` WHERE __deleted = 'false'`)
	}
	classpath := java.Compile(t, java.Classpath(t, "org.duckdb:duckdb_jdbc:1.5.6.0"), "../ems/testdata/Query.java")
	answers := strings.Split(string(java.Run(t, classpath, nil, append([]string{"-Dfile.encoding=UTF-8"}, queries...)...)), "\n\n")
	require.Len(t, answers, 2*len(w.tables)+1)
	for n, tb := range w.tables {
		require.Equal(t, "VARCHAR | INTEGER | DOUBLE | DATE | TIMESTAMP WITH TIME ZONE | VARCHAR", answers[2*n], tb.name)
		require.Equal(t, tb.lines(), slices.Sorted(strings.SplitSeq(answers[2*n+1], "\n")), tb.name)
	}
	t.Logf("%d changes in %d uploads", w.changes, len(w.ems.Uploads()))
}
