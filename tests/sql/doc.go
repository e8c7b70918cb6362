// Package sql tests the sql_upsert output against real PostgreSQL and MariaDB
// servers, and reads what it wrote with their own clients. It needs the build tag
// "integration".
package sql
