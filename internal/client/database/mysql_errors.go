package database

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/nekton/nekton/internal/fault"
)

const unknownDatabase, unknownTable = 1049, 1146

func mysqlNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

func mysqlConnectError(err error) error {
	switch {
	case errors.Is(err, mysql.ErrNoTLS):
		return fmt.Errorf("cannot connect: %w", fault.ErrPlaintext)
	case errors.Is(err, mysql.ErrUnknownPlugin), errors.Is(err, mysql.ErrCleartextPassword), errors.Is(err, mysql.ErrOldPassword), errors.Is(err, mysql.ErrNativePassword):
		return fault.Fatal(err)
	}
	if typed := mysqlError(err, nil); fault.KindOf(typed) != fault.KindBad {
		return typed
	}
	return fault.Fatal(err)
}

// mysqlError gives its kind to what the server has said. table may be nil.
func mysqlError(err error, table *Table) error {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return err
	}
	said := fmt.Errorf("%s (error %d)", e.Message, e.Number)
	switch e.Number {
	case 1213, 1020:
		return fault.Transient(ErrDeadlock)
	case 1290, 1792, 1836:
		return errReadOnly
	case 1040, 1203, 1205, 1226, 1461, 1021, 1114, 1053, 1317, 1927, 1047: // limits on connections, locks and space; shutting down
		return fault.Transient(said)
	case unknownTable, 1054, 1050, 1060, 1412, 1615:
		return fault.Transient(fmt.Errorf("%w: %w", ErrChanged, said))
	case 1046:
		return fault.Fatal(errors.New("no database is named: put one in the DSN, or before a dot in table"))
	case 1130, 1193, 1665, 1698, 1820, 1862, 3118, 3159, 4151: // the host, a setting, the binlog's format, the account, TLS
		return fault.Fatal(said)
	case 1048, 1364, 1264, 1265, 1406, 1451, 1452, 3819, 4025: // these name a column or a constraint, and quote no value
		return fault.Bad(errors.New(rowNumber.ReplaceAllString(said.Error(), "")))
	case 1059, 1070, 1071, 1102, 1103, 1117, 1118, 1166, 1170, 1300: // a name or a table that cannot be created
		return fault.Bad(said)
	case 1062, 1586:
		return inColumn(duplicated(e.Message, table), fault.Bad(fmt.Errorf("another row has the same value under a unique index (error %d)", e.Number)))
	case 1644:
		return fault.Bad(errors.New("a trigger refused the row (error 1644)"))
	}
	switch class := string(e.SQLState[:2]); {
	case class == "22", class == "23", class == "44", class == "45", e.Number == 1366, e.Number == 1267, e.Number == 1526, e.Number == 3988:
		return inColumn(blamed(e.Message, table), fault.Bad(fmt.Errorf("the value does not fit (error %d)", e.Number)))
	case class == "28", class == "42":
		return fault.Fatal(said)
	case class == "08":
		return fault.Transient(said)
	}
	return fault.Transient(fault.Hide(fmt.Sprintf("the server failed with error %d", e.Number), said))
}

var rowNumber = regexp.MustCompile(` at row \d+`)

// blamed and duplicated look for a known name at the end of a message, whose start
// quotes the value.
func blamed(message string, table *Table) string {
	message = strings.TrimRight(rowNumber.ReplaceAllString(message, ""), "'`.")
	for i := 0; table != nil && i < len(table.Columns); i++ {
		if endsInName(message, table.Columns[i].Name) {
			return strconv.Quote(table.Columns[i].Name)
		}
	}
	return ""
}

func duplicated(message string, table *Table) string {
	for i := 0; table != nil && i < len(table.Unique); i++ {
		if endsInName(strings.TrimSuffix(message, "'"), table.Unique[i].Name) {
			return table.Names(table.Unique[i].Columns)
		}
	}
	return ""
}

func endsInName(message, name string) bool {
	before, found := strings.CutSuffix(message, name)
	return found && strings.TrimRight(before, "'`.") != before
}
