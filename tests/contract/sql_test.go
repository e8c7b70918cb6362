//go:build integration

package contract

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/internal/plugin/plugintest"
	"github.com/nekton/nekton/internal/record"
	"github.com/nekton/nekton/tests/internal/sqltest"
)

// While the table "down" has a row, a trigger fails each write as a passing fault
// would. A sequence counts those, since it is not rolled back.
var sqlOutages = map[string]struct{ setUp, refused string }{
	"postgres": {`
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	IF EXISTS (SELECT FROM down) THEN PERFORM nextval('refused'); RAISE disk_full; END IF;
	RETURN NEW;
END $$;
CREATE TRIGGER refuse BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION refuse();`,
		`SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM refused`},
	"mysql": {`
ALTER SEQUENCE refused NOCACHE;
DELIMITER //
CREATE TRIGGER refuse BEFORE INSERT ON t FOR EACH ROW IF EXISTS (SELECT 1 FROM down) THEN
	SET @n = NEXTVAL(refused); SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114;
END IF//`,
		`SELECT next_not_cached_value - 1 FROM refused`},
}

func TestIntegrationSQLOutput(t *testing.T) {
	for _, start := range []func(testing.TB) *sqltest.Server{sqltest.StartPostgres, sqltest.StartMariaDB} {
		s := start(t)
		t.Run(s.Driver, func(t *testing.T) {
			checkOutputs(t, outputCase{
				name:  "sql_upsert",
				start: func(t *testing.T) server { return newSQLTable(t, s.NewDatabase(t)) },
				good: func(n int) *service.Message {
					return plugintest.Message(fmt.Sprintf(`{"n":%d}`, n), record.MetaKey, strconv.Itoa(n))
				},
				bad: func() *service.Message { return plugintest.Message(`{"n":"` + secret + `"}`) },
			})
		})
	}
}

func newSQLTable(t *testing.T, db sqltest.Database) server {
	outage := sqlOutages[db.Driver]
	db.Run(`CREATE TABLE t (n int PRIMARY KEY, arrival serial); CREATE TABLE down (n int); CREATE SEQUENCE refused;` + outage.setUp)
	numbers := func(query string) (numbers []int) {
		for _, row := range db.Run(query) {
			n, err := strconv.Atoi(row)
			require.NoError(t, err)
			numbers = append(numbers, n)
		}
		return numbers
	}
	return server{
		config:  fmt.Sprintf(`{driver: %s, dsn: %q, table: t}`, db.Driver, db.DSN()),
		written: func() []int { return numbers(`SELECT n FROM t ORDER BY arrival`) },
		refused: func() int { return numbers(outage.refused)[0] },
		setDown: func(down bool) {
			db.Run(map[bool]string{true: `INSERT INTO down VALUES (1)`, false: `DELETE FROM down`}[down])
		},
	}
}
