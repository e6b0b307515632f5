package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5"
)

// array is one column of many rows, as a single parameter. Statements then have one text for any number of rows.
type array struct {
	name, kind string
	values     any
}

func arrayOf[Row any, Cell int64 | string | bool | []byte](name string, rows []Row, cell func(*Row) Cell) array {
	values := make([]Cell, len(rows))
	for i := range rows {
		values[i] = cell(&rows[i])
	}
	kind := "bytea"
	switch any(values).(type) {
	case []int64:
		kind = "bigint"
	case []string:
		kind = "text"
	case []bool:
		kind = "boolean"
	}
	return array{name, kind, values}
}

// shortArrayOf has a single value where all rows have the same, as most columns do in the reports after a publish.
func shortArrayOf[Row any, Cell int64 | string | bool](name string, rows []Row, cell func(*Row) Cell) array {
	for i := 1; i < len(rows); i++ {
		if cell(&rows[i]) != cell(&rows[i-1]) {
			return arrayOf(name, rows, cell)
		}
	}
	return arrayOf(name, rows[:min(len(rows), 1)], cell)
}

// at takes a short array's value for that of each row.
func (a array) at(row int) any {
	values := reflect.ValueOf(a.values)
	return values.Index(min(row, values.Len()-1)).Interface()
}

// unnest is PostgreSQL's table of some arrays, and its parameters.
func unnest(arrays []array) (table string, args []any) {
	parameters := make([]string, len(arrays))
	for i, a := range arrays {
		parameters[i], args = fmt.Sprintf("$%d::%s[]", i+1, a.kind), append(args, a.values)
	}
	return "unnest(" + strings.Join(parameters, ", ") + ")", args
}

// queryGiven runs a query that reads arrays of numbers and texts as the table given. Its column place counts from 0.
func (q Queries) queryGiven(query string, arrays ...array) (*sql.Rows, error) {
	var given string
	var args []any
	if q.store.postgres {
		names := make([]string, len(arrays))
		for i, a := range arrays {
			names[i] = a.name
		}
		table, values := unnest(arrays)
		given = fmt.Sprintf("(SELECT %[1]s, n - 1 AS place FROM %[2]s WITH ORDINALITY u (%[1]s, n))",
			strings.Join(names, ", "), table)
		// Many rows are worth a plan of their own: one kept from when the fleet was small would scan it for each.
		const many = 32
		args = values
		if reflect.ValueOf(values[0]).Len() > many {
			args = append([]any{pgx.QueryExecModeCacheDescribe}, values...)
		}
	} else {
		var columns, tables []string
		for i, a := range arrays {
			encoded, _ := json.Marshal(a.values) // numbers and texts always encode
			args = append(args, string(encoded))
			columns = append(columns, fmt.Sprintf("max(CASE n WHEN %d THEN value END) AS %s", i, a.name))
			tables = append(tables, fmt.Sprintf("SELECT %d AS n, key, value FROM json_each(?)", i))
		}
		given = fmt.Sprintf("(SELECT %s, key AS place FROM (%s) GROUP BY key)",
			strings.Join(columns, ", "), strings.Join(tables, " UNION ALL "))
	}
	statement := q.db.Statement // gorm would spell each array out
	rows, err := statement.ConnPool.QueryContext(statement.Context, "WITH given AS "+given+" "+query, args...)
	return rows, q.store.noted(err)
}

// eachRow calls scan for each row of a query's result.
func eachRow(rows *sql.Rows, scan func() error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(); err != nil {
			return err
		}
	}
	return rows.Err()
}
