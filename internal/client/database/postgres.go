package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/nekton/nekton/internal/fault"
)

// postgresConn keeps nothing in its session, so it works behind PgBouncer.
type postgresConn struct {
	*pgconn.PgConn
	begin  string
	buffer []byte
}

func postgresConnector(config Config) (func(context.Context, dialFunc) (conn, error), error) {
	parsed, err := pgconn.ParseConfig(config.DSN)
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, missing
	} else if err != nil || isMisread(config.DSN, parsed) { // its text may quote the password
		return nil, errors.New("expected postgres://user:password@host:5432/database, with special characters in the password percent-encoded, or libpq's keyword=value pairs")
	}
	parsed.User, parsed.Password = cmp.Or(config.User, parsed.User), cmp.Or(config.Password, parsed.Password)
	if parsed.ValidateConnect == nil {
		parsed.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	if parsed.ConnectTimeout == 0 {
		parsed.ConnectTimeout = 10 * time.Second // for each host, so that a silent one does not hide the next
	}
	parsed.RuntimeParams["client_encoding"] = "UTF8"
	if parsed.RuntimeParams["application_name"] == "" {
		parsed.RuntimeParams["application_name"] = "nekton"
	}
	// The timeout frees the locks of a process that froze within a transaction.
	begin := fmt.Sprintf("SELECT set_config('TimeZone', 'UTC', true), set_config('idle_in_transaction_session_timeout', '%d', true)",
		min(config.Timeout, 24*time.Hour).Milliseconds())
	return func(ctx context.Context, dial dialFunc) (conn, error) {
		own := parsed.Copy()
		own.DialFunc = dial
		if config.TLS != nil {
			own.TLSConfig = config.TLS.For(own.Host)
			for _, fallback := range own.Fallbacks {
				fallback.TLSConfig = config.TLS.For(fallback.Host)
			}
		}
		c, err := pgconn.ConnectConfig(ctx, own)
		if err != nil {
			return nil, postgresConnectError(err)
		}
		return &postgresConn{PgConn: c, begin: begin}, nil
	}, nil
}

// isMisread reports whether a bare @ or / in a URL's password has pushed the rest of
// it into the names that errors show.
func isMisread(dsn string, parsed *pgconn.Config) bool {
	names := append(slices.Collect(maps.Keys(parsed.RuntimeParams)), parsed.Host, parsed.Database)
	for _, fallback := range parsed.Fallbacks {
		names = append(names, fallback.Host)
	}
	return strings.Contains(dsn, "://") && strings.Contains(strings.Join(names, ""), "@")
}

func (c *postgresConn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.Close(ctx) // the socket is closed in any case
}

func (c *postgresConn) query(ctx context.Context, sql string, arguments ...string) ([][][]byte, error) {
	values := make([][]byte, len(arguments))
	for i, argument := range arguments {
		values[i] = []byte(argument)
	}
	result := c.ExecParams(ctx, sql, values, nil, nil, nil).Read()
	return result.Rows, result.Err
}

func (c *postgresConn) exec(ctx context.Context, sql string) error {
	_, err := c.query(ctx, sql)
	return err
}

func (c *postgresConn) checkWritable(ctx context.Context) error {
	rows, err := c.query(ctx, "SHOW transaction_read_only")
	if err == nil && string(rows[0][0]) == "on" {
		return errReadOnly
	}
	return postgresError(err)
}

func (c *postgresConn) createTable(ctx context.Context, name Name, columns []NewColumn, key []string) error {
	create := Postgres.createTable(name, columns, key)
	err := c.exec(ctx, create)
	if sqlState(err) == "3F000" && name.Schema != "" { // only now, since it needs a right even if the schema exists
		if err = c.exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+Postgres.quote(name.Schema)); err == nil {
			err = c.exec(ctx, create)
		}
	}
	return postgresDDLError(err)
}

func (c *postgresConn) addColumns(ctx context.Context, name Name, columns []NewColumn) error {
	return postgresDDLError(c.exec(ctx, Postgres.addColumns(name, columns)))
}

// apply takes two round trips. The commit has its own, so that the lease is checked
// after any wait for locks.
func (c *postgresConn) apply(ctx context.Context, statements []Statement) error {
	const statementBytes = 16 << 20
	batch, sent := new(pgconn.Batch), []*Statement{nil, nil}
	batch.ExecParams("BEGIN ISOLATION LEVEL READ COMMITTED", nil, nil, nil, nil)
	batch.ExecParams(c.begin, nil, nil, nil, nil)
	for i := range statements {
		s := &statements[i]
		queries := postgresSQL(s)
		for rows := s.Rows; len(rows) > 0; {
			n := fitting(rows, statementBytes)
			arrays, types := c.arrays(s, rows[:n])
			for _, sql := range queries {
				batch.ExecParams(sql, arrays, types, binaryFormat, nil)
				sent = append(sent, s)
			}
			rows = rows[n:]
		}
	}
	results, done := c.ExecBatch(ctx, batch), 0
	for results.NextResult() {
		if _, err := results.ResultReader().Close(); err == nil {
			done++
		}
	}
	err := results.Close()
	if err == nil {
		if err = c.exec(ctx, "COMMIT"); err == nil {
			return nil
		}
	} else if sqlState(err) != "" && !c.IsClosed() {
		if err := c.exec(ctx, "ROLLBACK"); err != nil {
			return postgresError(err)
		}
	}
	failed := sent[min(done, len(sent)-1)]
	if failed == nil {
		return postgresError(err)
	}
	return inTable(failed.Table.Name, c.explain(ctx, failed, err))
}

func (c *postgresConn) try(ctx context.Context, s *Statement) error {
	arrays, types := c.arrays(s, s.Rows)
	for _, sql := range postgresSQL(s) {
		if _, err := c.ExecParams(ctx, "EXPLAIN "+sql, arrays, types, binaryFormat, nil).Close(); err != nil {
			return c.explain(ctx, s, err)
		}
	}
	if column, err := c.unreadable(ctx, s); err != nil {
		return inColumn(column, postgresError(err))
	}
	return nil
}

func inColumn(names string, err error) error {
	if names == "" || fault.KindOf(err) != fault.KindBad {
		return err
	}
	if strings.Contains(names, `", "`) {
		return fmt.Errorf("columns %s: %w", names, err)
	}
	return fmt.Errorf("column %s: %w", names, err)
}
