package database

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

const byteaOID, textOID, byteaArrayOID, textArrayOID = 17, 25, 1001, 1009

var binaryFormat = []int16{1}

func (c *Column) isBytea() bool { return c.class == classBytes && !c.array }

// arrays returns an array for each of the statement's columns, in the binary format,
// which needs no escaping. They last until the next call.
func (c *postgresConn) arrays(s *Statement, rows []Row) (arrays [][]byte, types []uint32) {
	const keptBytes = 4 << 20
	buffer := c.buffer[:0]
	for _, i := range s.columns() {
		element, array := uint32(textOID), uint32(textArrayOID)
		if s.Table.Columns[i].isBytea() {
			element, array = byteaOID, byteaArrayOID
		}
		start := len(buffer)
		for _, word := range [...]uint32{1, 1, element, uint32(len(rows)), 1} { // dimensions, may hold null, type, length, first index
			buffer = binary.BigEndian.AppendUint32(buffer, word)
		}
		for _, row := range rows {
			if data := row[i].Data; data == nil {
				buffer = binary.BigEndian.AppendUint32(buffer, math.MaxUint32)
			} else {
				buffer = append(binary.BigEndian.AppendUint32(buffer, uint32(len(data))), data...)
			}
		}
		arrays, types = append(arrays, buffer[start:]), append(types, array)
	}
	if cap(buffer) <= keptBytes {
		c.buffer = buffer
	}
	return arrays, types
}

// postgresSQL returns the queries for a statement. Each takes its arrays.
func postgresSQL(s *Statement) []string {
	table, columns, updated := Postgres.quoteTable(s.Table.Name), s.columns(), s.updated()
	name := func(i int) string { return Postgres.quote(s.Table.Columns[i].Name) }
	value := func(i int) string { return fmt.Sprintf("v.c%d::%s", i, s.Table.Columns[i].Type) }
	assign := func(i int) string { return name(i) + " = " + value(i) }
	// In a select list, unnest streams its rows. In FROM it would store them first.
	parameter := 0
	source := "(SELECT " + join(columns, ", ", func(i int) string {
		parameter++
		return "unnest($" + strconv.Itoa(parameter) + ") AS c" + strconv.Itoa(i)
	}) + ") AS v"
	sameKey := join(s.Key, " AND ", func(i int) string { return "t." + assign(i) })
	if s.Delete {
		return []string{"DELETE FROM " + table + " AS t USING " + source + " WHERE " + sameKey}
	}

	insert := "INSERT INTO " + table + " (" + join(columns, ", ", name) + ") OVERRIDING SYSTEM VALUE SELECT " + join(columns, ", ", value) + " FROM " + source
	if len(s.Key) == 0 {
		return []string{insert}
	}
	conflict := " ON CONFLICT (" + join(s.Key, ", ", name) + ") DO NOTHING"
	if len(updated) > 0 {
		conflict = " ON CONFLICT (" + join(s.Key, ", ", name) + ") DO UPDATE SET " +
			join(updated, ", ", func(i int) string { return name(i) + " = excluded." + name(i) })
	}
	if !s.mustUpdateFirst() {
		return []string{insert + conflict}
	}
	insert += " WHERE NOT EXISTS (SELECT FROM " + table + " AS t WHERE " + sameKey + ")" + conflict
	if len(updated) == 0 {
		return []string{insert}
	}
	return []string{"UPDATE " + table + " AS t SET " + join(updated, ", ", assign) + " FROM " + source + " WHERE " + sameKey, insert}
}
