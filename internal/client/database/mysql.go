package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// mysqlSession is the driver's connection. It is used without database/sql, whose
// pool would hide which socket serves which lease.
type mysqlSession interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
}

type mysqlConn struct {
	session   mysqlSession
	prepared  map[string]driver.Stmt
	arguments []driver.NamedValue
	mariaDB   bool
	maxPacket int
}

func mysqlConnector(config Config) (func(context.Context, dialFunc) (conn, error), error) {
	parsed, err := mysql.ParseDSN(config.DSN)
	if err != nil || parsed.Net != "unix" && !strings.HasPrefix(parsed.Net, "tcp") || strings.HasPrefix(config.DSN, "mysql://") || strings.HasPrefix(config.DSN, "jdbc:") {
		return nil, errors.New("expected user:password@tcp(host:3306)/database") // the driver's text may quote the password
	}
	parsed.User, parsed.Passwd = cmp.Or(config.User, parsed.User), cmp.Or(config.Password, parsed.Passwd)
	parsed.Logger, parsed.Timeout = &mysql.NopLogger{}, cmp.Or(parsed.Timeout, 10*time.Second)
	parsed.ClientFoundRows, parsed.ParseTime, parsed.MaxAllowedPacket = true, false, 0 // 0 asks the server
	return func(ctx context.Context, dial dialFunc) (conn, error) {
		own := parsed.Clone()
		own.DialFunc = dial
		if config.TLS != nil {
			host, _, _ := net.SplitHostPort(own.Addr)
			own.TLS, own.AllowFallbackToPlaintext = config.TLS.For(host), false
		}
		connector, err := mysql.NewConnector(own)
		if err != nil {
			return nil, err
		}
		session, err := connector.Connect(ctx)
		if err != nil {
			return nil, mysqlConnectError(err)
		}
		c := &mysqlConn{session: session.(mysqlSession), prepared: map[string]driver.Stmt{}}
		if err := c.setUp(ctx, max(int(config.Timeout.Seconds()), 1)); err != nil {
			c.close()
			return nil, mysqlError(err, nil)
		}
		return c, nil
	}, nil
}

// setUp makes the server refuse what it would otherwise cut or guess, and take no gap
// locks, over which partitions with different keys would deadlock.
func (c *mysqlConn) setUp(ctx context.Context, timeoutSeconds int) error {
	rows, err := c.query(ctx, "SELECT VERSION(), @@max_allowed_packet")
	if err != nil {
		return err
	}
	c.mariaDB = strings.Contains(rows[0][0], "MariaDB")
	c.maxPacket, _ = strconv.Atoi(rows[0][1])
	settings := fmt.Sprintf("SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', autocommit = 1, lock_wait_timeout = %d", timeoutSeconds)
	if c.mariaDB { // frees the locks of a process that froze within a transaction
		settings += fmt.Sprintf(", idle_transaction_timeout = %d", timeoutSeconds)
	}
	if err := c.exec(ctx, settings); err != nil {
		return err
	}
	return c.exec(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
}

func (c *mysqlConn) close() { _ = c.session.Close() } // the socket is closed in any case

func (c *mysqlConn) exec(ctx context.Context, sql string) error {
	_, err := c.session.ExecContext(ctx, sql, nil)
	return err
}

func (c *mysqlConn) prepare(ctx context.Context, sql string) (driver.Stmt, error) {
	const kept = 100 // the server limits those of all its sessions together
	if statement := c.prepared[sql]; statement != nil {
		return statement, nil
	}
	if len(c.prepared) == kept {
		for _, statement := range c.prepared {
			_ = statement.Close() // a lost connection shows in the next call
		}
		clear(c.prepared)
	}
	statement, err := c.session.PrepareContext(ctx, sql)
	if err == nil {
		c.prepared[sql] = statement
	}
	return statement, err
}

// query returns each value as text, and null as "".
func (c *mysqlConn) query(ctx context.Context, sql string) (result [][]string, err error) {
	statement, err := c.prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := make([]driver.Value, len(rows.Columns()))
	for err = rows.Next(values); err == nil; err = rows.Next(values) {
		row := make([]string, len(values))
		for i, value := range values {
			if text, ok := value.([]byte); ok {
				row[i] = string(text)
			} else if value != nil {
				row[i] = fmt.Sprint(value)
			}
		}
		result = append(result, row)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return result, err
}

func (c *mysqlConn) checkWritable(ctx context.Context) error {
	rows, err := c.query(ctx, "SELECT @@read_only")
	if err == nil && rows[0][0] != "0" && rows[0][0] != "OFF" {
		return errReadOnly
	}
	return mysqlError(err, nil)
}

// createTable asks for a collation under which keys that differ stay different rows.
func (c *mysqlConn) createTable(ctx context.Context, name Name, columns []NewColumn, key []string) error {
	create := MySQL.createTable(name, columns, key) + " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE "
	if c.mariaDB {
		create += "utf8mb4_nopad_bin"
	} else {
		create += "utf8mb4_0900_bin"
	}
	err := c.exec(ctx, create)
	if mysqlNumber(err) == unknownDatabase {
		if err = c.exec(ctx, "CREATE DATABASE IF NOT EXISTS "+MySQL.quote(name.Schema)); err == nil {
			err = c.exec(ctx, create)
		}
	}
	return mysqlError(err, nil)
}

func (c *mysqlConn) addColumns(ctx context.Context, name Name, columns []NewColumn) error {
	return mysqlError(c.exec(ctx, MySQL.addColumns(name, columns)), nil)
}

func (c *mysqlConn) apply(ctx context.Context, statements []Statement) error {
	if err := c.exec(ctx, "START TRANSACTION"); err != nil {
		return mysqlError(err, nil)
	}
	for i := range statements {
		s := &statements[i]
		if err := c.run(ctx, s); err != nil {
			if failure := c.exec(ctx, "ROLLBACK"); failure != nil && mysqlNumber(err) != 0 {
				err = failure
			}
			return inTable(s.Table.Name, mysqlError(err, s.Table))
		}
	}
	return mysqlError(c.exec(ctx, "COMMIT"), nil)
}

func (c *mysqlConn) try(ctx context.Context, s *Statement) error {
	_, err := c.prepare(ctx, mysqlSQL(s, 1))
	return mysqlError(err, s.Table)
}
