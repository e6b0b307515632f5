package format

import (
	"path"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
)

func (f Format) iniDialect() iniDialect {
	switch f {
	case INI:
		return plainINI{}
	case MySQLINI:
		return mysqlINI{}
	case PHPINI:
		return phpINI{}
	case PythonINI:
		return pythonINI{interpolates: true}
	case RawINI:
		return pythonINI{}
	}
	return nil
}

// commonINIDialect is the format in which two INI files of one name are read: plain INI yields to a dialect.
func commonINIDialect(parent, child Format) (Format, *Problem) {
	switch {
	case child == INI:
		return parent, nil
	case parent == INI || parent == child:
		return child, nil
	}
	return "", refusal("the inherited file is %s and the overriding one %s, "+
		"which have different readers: give them one format (--format)", parent, child)
}

// iniNames has, in lower case, the names that show which reader a file is for, and the folders that do so
// for the files with an extension.
var iniNames = []struct {
	format    Format
	files     []string
	extension string
	folders   []string
}{
	{
		MySQLINI,
		[]string{
			"my.cnf", ".my.cnf", "my.ini", "my-*.cnf", "mysql*.cnf", "mariadb*.cnf", "debian.cnf", "galera.cnf",
			"[0-9][0-9]-server.cnf", "[0-9][0-9]-client.cnf", "[0-9][0-9]-mysql*.cnf", "[0-9][0-9]-galera.cnf",
		},
		".cnf", []string{"mysql", "mariadb", "my.cnf.d", "mysql.conf.d", "mariadb.conf.d"},
	},
	{
		PHPINI, []string{"php.ini", "php.ini-*", "php-*.ini", ".user.ini", "docker-php-*.ini"},
		".ini", []string{"php", "php[0-9]*", "php.d"},
	},
	{format: PythonINI, files: []string{"alembic.ini", "airflow.cfg", "setup.cfg"}},
	{format: RawINI, files: []string{"pip.conf", "pip.ini", ".pypirc", "mypy.ini", ".flake8", "odoo.conf"}},
}

// iniDialectByName returns the dialect that a file's name implies, and false if it implies none.
func iniDialectByName(fileName string) (Format, bool) {
	lower := strings.ToLower(wire.BaseName(fileName))
	folders := strings.Split(path.Dir(lower), "/")
	for _, names := range iniNames {
		inFolder := slices.ContainsFunc(folders, func(folder string) bool { return matchesAny(names.folders, folder) })
		if matchesAny(names.files, path.Base(lower)) || inFolder && path.Ext(lower) == names.extension {
			return names.format, true
		}
	}
	return "", false
}

// AsNamed returns f in the dialect that a name implies, if f is plain INI and valid in that dialect.
// Such a file was declared before the dialects were, or delivered under its [File.PlainestFormat].
func (f File) AsNamed(fileName string) File {
	if f.Format != INI {
		return f
	}
	named := f
	if dialect, implied := iniDialectByName(fileName); implied {
		named.Format = dialect
		if _, problem := named.parse(); problem == nil {
			return named
		}
	}
	return f
}

// readsAsPlainINI reports whether a file in a dialect has the same keys and values as plain INI.
func (f File) readsAsPlainINI() bool {
	own, problem := f.parse()
	if problem != nil {
		return false
	}
	f.Format = INI
	plain, problem := f.parse()
	return problem == nil && slices.Equal(own.Keys, plain.Keys)
}
