package database

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

var mysqlTypes = map[string]Column{
	"char": {class: classText}, "varchar": {class: classText},
	"tinyint": {class: classInteger, size: 8}, "smallint": {class: classInteger, size: 16}, "mediumint": {class: classInteger, size: 24},
	"int": {class: classInteger, size: 32}, "bigint": {class: classInteger, size: 64}, "bit": {class: classInteger, size: 64, unsigned: true},
	"float": {class: classFloat, size: 32}, "double": {class: classFloat, size: 64}, "decimal": {class: classDecimal},
	"binary": {class: classBytes}, "varbinary": {class: classBytes},
	"tinyblob": {class: classBytes}, "blob": {class: classBytes}, "mediumblob": {class: classBytes}, "longblob": {class: classBytes},
	"uuid": {class: classUUID}, "json": {class: classJSON},
	"date": {class: classDate}, "time": {class: classTime}, "datetime": {class: classWallClock}, "timestamp": {class: classInstant},
}

// describe uses SHOW, which tells a missing right from a missing table. To
// information_schema they look the same.
func (c *mysqlConn) describe(ctx context.Context, name Name) (*Table, error) {
	rows, err := c.query(ctx, "SHOW FULL COLUMNS FROM "+MySQL.quoteTable(name))
	if number := mysqlNumber(err); number == unknownTable || number == unknownDatabase {
		return nil, nil
	} else if err != nil {
		return nil, mysqlError(err, nil)
	}
	table := &Table{Name: name}
	for _, row := range rows {
		table.add(mysqlColumn(row[0], row[1], row[2], row[3] == "NO", row[5], strings.ToUpper(row[6])))
	}
	if rows, err = c.query(ctx, "SHOW INDEX FROM "+MySQL.quoteTable(name)); err != nil {
		return nil, mysqlError(err, nil)
	}
	var partial []string
	for _, row := range rows {
		if unique, index, column, prefix := row[1] == "0", row[2], row[4], row[7]; unique {
			table.addToIndex(index, index == "PRIMARY", column)
			if column == "" || prefix != "" {
				partial = append(partial, index)
			}
		}
	}
	table.uniqueCount = len(table.Unique)
	table.Unique = slices.DeleteFunc(table.Unique, func(index Index) bool { return slices.Contains(partial, index.Name) })
	return table, nil
}

// mysqlColumn reads a type such as "decimal(10,2) unsigned".
func mysqlColumn(name, fullType, collation string, notNull bool, byDefault, extra string) Column {
	words := append(strings.FieldsFunc(fullType, func(r rune) bool { return strings.ContainsRune("(,) ", r) }), "", "")
	column := mysqlTypes[words[0]]
	column.Name, column.Type, column.driver, column.NotNull = name, fullType, MySQL, notNull
	column.HasDefault = byDefault != "" || strings.Contains(extra, "AUTO_INCREMENT")
	column.Generated = strings.Contains(extra, "VIRTUAL GENERATED") || strings.Contains(extra, "STORED GENERATED")
	column.Collated = collation != "" && !strings.HasSuffix(collation, "nopad_bin") && !strings.HasSuffix(collation, "0900_bin")
	column.unsigned = column.unsigned || slices.Contains(words, "unsigned")
	if column.class == classText || column.class == classDecimal {
		column.size, _ = strconv.Atoi(words[1])
		column.scale, _ = strconv.Atoi(words[2])
	}
	return column
}
