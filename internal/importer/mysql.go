package importer

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// MySQL is where disconf's database is.
type MySQL struct{ config *mysql.Config }

// ParseMySQL reads mysql://USER:PASSWORD@HOST:PORT/NAME?tls=MODE. A password that is given replaces the URL's.
func ParseMySQL(text, password string) (MySQL, error) {
	address, err := url.Parse(strings.TrimPrefix(text, "jdbc:"))
	if err != nil || address.Scheme != "mysql" || address.Hostname() == "" || address.User.Username() == "" {
		return MySQL{}, errors.New("the database is a URL such as mysql://USER@HOST:3306/disconf")
	}
	query := address.Query()
	config := mysql.NewConfig()
	config.TLSConfig = cmp.Or(query.Get("tls"), "preferred")
	if query.Del("tls"); len(query) > 0 || !slices.Contains([]string{"true", "false", "skip-verify", "preferred"}, config.TLSConfig) {
		return MySQL{}, errors.New("the database's URL takes one parameter: tls=true, skip-verify, preferred or false")
	}
	inURL, _ := address.User.Password()
	config.User, config.Passwd = address.User.Username(), cmp.Or(password, inURL)
	config.Net, config.Addr = "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "3306"))
	config.DBName = cmp.Or(strings.Trim(address.Path, "/"), "disconf")
	config.Timeout, config.ReadTimeout, config.Logger = 10*time.Second, 2*time.Minute, &mysql.NopLogger{}
	return MySQL{config}, nil
}

// tables are disconf's rows, each list in the order of its ids.
type tables struct {
	apps, envs, users map[int64]string
	configs           []*config
	// hasHistory is false for a schema from before that table.
	hasHistory bool
	// orphanedEdits counts the history of configs that have no row.
	orphanedEdits int
}

type config struct {
	id, appID, envID int64
	kind             int
	live             bool
	name, version    string
	value            []byte
	created, updated string
	// first is the value before the first of the edits.
	first []byte
	edits []edit
}

type edit struct {
	id, userID int64
	value      []byte
	time       string
}

// read takes all tables from one snapshot.
func (m MySQL) read(ctx context.Context, withHistory bool) (*tables, error) {
	connector, err := mysql.NewConnector(m.config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s at %s: %w", m.config.DBName, m.config.Addr, err)
	}
	defer tx.Rollback() //nolint:errcheck // it has written nothing
	r := reader{ctx: ctx, tx: tx, columns: map[string]bool{}}
	var table, column string
	r.each("SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = DATABASE()", func() {
		r.columns[strings.ToLower(table+"."+column)] = true
	}, &table, &column)
	if r.err == nil && (!r.columns["config.config_id"] || !r.columns["app.app_id"] || !r.columns["env.env_id"]) {
		return nil, fmt.Errorf("the database %s lacks disconf's tables app, env and config, or %s may not read them", m.config.DBName, m.config.User)
	}
	t := &tables{apps: r.names("app"), envs: r.names("env"), configs: r.configs(), hasHistory: r.columns["config_history.config_id"]}
	if withHistory && t.hasHistory {
		t.users, t.orphanedEdits = r.names("user"), r.edits(t.configs)
	}
	return t, r.err
}

// reader does nothing after its first error.
type reader struct {
	ctx     context.Context
	tx      *sql.Tx
	columns map[string]bool
	err     error
}

func (r *reader) each(query string, visit func(), into ...any) {
	if r.err != nil {
		return
	}
	rows, err := r.tx.QueryContext(r.ctx, query)
	if err == nil {
		defer rows.Close()
		for err == nil && rows.Next() {
			if err = rows.Scan(into...); err == nil {
				visit()
			}
		}
		err = cmp.Or(err, rows.Err())
	}
	if err != nil {
		r.err = fmt.Errorf("reading disconf's database: %w", err)
	}
}

// orElse selects a column that older schemas lack.
func (r *reader) orElse(column, otherwise string) string {
	if r.columns[column] {
		return "COALESCE(" + column + ", " + otherwise + ")"
	}
	return otherwise
}

// names drops trailing spaces, as MySQL does when it compares. A table that cannot be seen is empty.
func (r *reader) names(table string) map[int64]string {
	names := map[int64]string{}
	if r.columns[table+".name"] {
		var id int64
		var name string
		r.each("SELECT "+table+"_id, COALESCE(name, '') FROM `"+table+"`", func() { names[id] = strings.TrimRight(name, " ") }, &id, &name)
	}
	return names
}

func (r *reader) configs() (configs []*config) {
	var c config
	r.each(`SELECT config_id, COALESCE(app_id, 0), COALESCE(env_id, 0), COALESCE(type, 0), `+r.orElse("config.status", "1")+` <> 0,
		RTRIM(COALESCE(name, '')), RTRIM(COALESCE(version, '')), value, COALESCE(create_time, ''), COALESCE(update_time, '') FROM config ORDER BY config_id`,
		func() { configs = append(configs, new(c)) }, &c.id, &c.appID, &c.envID, &c.kind, &c.live, &c.name, &c.version, &c.value, &c.created, &c.updated)
	return configs
}

func (r *reader) edits(configs []*config) (orphaned int) {
	byID := make(map[int64]*config, len(configs))
	for _, c := range configs {
		byID[c.id] = c
	}
	var e edit
	var configID int64
	var before []byte
	r.each(`SELECT id, COALESCE(config_id, 0), old_value, new_value, COALESCE(create_time, ''), `+r.orElse("config_history.update_by", "0")+` FROM config_history ORDER BY id`, func() {
		c := byID[configID]
		if c == nil {
			orphaned++
			return
		}
		if c.edits == nil {
			c.first = before
		}
		c.edits = append(c.edits, e)
	}, &e.id, &configID, &before, &e.value, &e.time, &e.userID)
	return orphaned
}
