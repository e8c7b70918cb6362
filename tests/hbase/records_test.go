package hbase

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// rows is a table's values by row key and qualifier.
type rows = map[string]map[string]string

// avro returns, as a JSON string, a record of nullable columns given as name:type.
func avro(columns ...string) string {
	fields := make([]string, len(columns))
	for i, column := range columns {
		name, kind, _ := strings.Cut(column, ":")
		fields[i] = fmt.Sprintf(`{"name":%q,"type":["null",%q]}`, name, kind)
	}
	return strconv.Quote(`{"type":"record","name":"columns","fields":[` + strings.Join(fields, ",") + `]}`)
}

func ddl(table, schema string) string { return fmt.Sprintf(`{"table":%q,"schema":%s}`, table, schema) }

func dml(table, schema, op, change string, keys ...string) string {
	list, _ := json.Marshal(keys)
	return fmt.Sprintf(`{"table":%q,"schema":%s,"op_type":%q,"primary_keys":%s,"change":%s}`, table, schema, op, list, change)
}

// The two records with which CDAP's manual explains its sink.
var (
	employee = avro("EMPNO:long", "ENAME:string", "JOB:string", "MGR:long", "HIREDATE:string", "SAL:long", "COMM:long", "DEPTNO:long", "EMP_ADDRESS:string")

	manualDDL = `{"schema":{"type":"RECORD","recordName":"DDLRecord","fields":[{"name":"table"},{"name":"schema"}]},"fields":` +
		ddl("GGTEST.TESTANOTHER", avro("CID:long", "CNAME:string")) + `}`
	manualDML = dml("GGTEST_EMPLOYEE", employee, "I", `{"HIREDATE":"03-DEC-2015","JOB":"Software Engineer","MGR":991,"SAL":1234,`+
		`"DEPTNO":1,"EMP_ADDRESS":"San Jose","ENAME":"Scott","EMPNO":1,"COMM":1}`, "ENAME")

	scott = rows{"Scott": {
		"ENAME": "Scott", "JOB": "Software Engineer", "HIREDATE": "03-DEC-2015", "EMP_ADDRESS": "San Jose",
		"MGR": "\x00\x00\x00\x00\x00\x00\x03\xdf", "SAL": "\x00\x00\x00\x00\x00\x00\x04\xd2",
		"EMPNO": "\x00\x00\x00\x00\x00\x00\x00\x01", "COMM": "\x00\x00\x00\x00\x00\x00\x00\x01", "DEPTNO": "\x00\x00\x00\x00\x00\x00\x00\x01",
	}}
)

// named inserts a row whose only column is its key.
func named(table, name string) string {
	return dml(table, avro("name:string"), "I", fmt.Sprintf(`{"name":%q}`, name), "name")
}

func namedRows(names ...string) rows {
	want := rows{}
	for _, name := range names {
		want[name] = map[string]string{"name": name}
	}
	return want
}
