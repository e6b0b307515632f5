package importer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestDamagedEscapesAreToldFromSoundOnesAndFromPaths(t *testing.T) {
	lines := []string{`a=\u4e2d\ud83d\ude00`, `b=caf\ue9`, `c=C:\users\\u12`, `d=\u436 `, `e=d\ue9cembre`, `f=\uAB`}
	if got := fmt.Sprint(damagedLines([]byte(strings.Join(lines, "\r\n")))); got != "[2 4 5]" {
		t.Errorf("the damaged lines are %s", got)
	}
}

func TestTheHistoryShowsWhatClientsGot(t *testing.T) {
	row := func(id int64, live bool, value, created, updated string) *config {
		return &config{id: id, kind: 1, name: "rate", live: live, value: []byte(value), created: created + "0101000000", updated: updated + "0101000000"}
	}
	// The second row was hidden by the first until that was deleted. The third was empty, and its creation is not recorded.
	blank := row(3, false, "", "2009", "2009")
	blank.name, blank.edits = "blank", []edit{{id: 1, time: "rubbish"}}
	r := disconfReading{Disconf: Disconf{History: 10, Zone: time.UTC}, tables: &tables{}, Reading: new(Reading)}
	var got []string
	for _, past := range r.history("", []*config{row(2, true, "new", "2011", "9999"), row(1, false, "old", "2010", "2012"), blank}) {
		got = append(got, fmt.Sprintf("%d %s %s", past.At.Year(), past.Message, *past.Changes[0].Content))
	}
	if want := "[2010 item:rate old 2012 item:rate new]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPropertiesFilesKeepDisconfsHabitOfEscaping(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"a.properties", `name=\u4e2d`, "properties us-ascii"},
		{"a.properties", "", "properties us-ascii"},
		{"a.properties", `name=caf\ue9`, "text us-ascii"},
		{"a.properties", "name=中", "properties utf-8"},
		{"a.json", `{"name":"\u4e2d"}`, "json "},
		{"a.xml", "<a/>", "xml "},
	} {
		row := &config{name: c.name, live: true, value: []byte(c.content)}
		r := disconfReading{Reading: new(Reading)}
		past := event{config: row, value: row.value}
		for _, change := range []adminapi.Change{r.entry(wire.Scope{}, row), past.change()} {
			if got := change.Format + " " + change.Charset; got != c.want || string(*change.Content) != c.content {
				t.Errorf("%q: got %q as %s, want %s", c.content, *change.Content, got, c.want)
			}
		}
		if warned := strings.Contains(fmt.Sprint(r.Notes), "--charset"); warned != (c.want == "properties utf-8") {
			t.Errorf("%q: the notes are %v", c.content, r.Notes)
		}
	}
}

func TestDatabaseURLs(t *testing.T) {
	for text, want := range map[string]string{
		"mysql://ann@db": "ann: db:3306 disconf preferred", "jdbc:mysql://ann:p%40ss@[::1]:3307/other?tls=true": "ann:p@ss [::1]:3307 other true",
		"ann:hunter2@tcp(db)/disconf": "a URL such as", "mysql://ann:hunter2%@db": "a URL such as", "mysql://db/disconf": "a URL such as",
		"mysql://ann@db/disconf?password=hunter2": "one parameter", "mysql://ann@db/disconf?tls=maybe": "one parameter",
	} {
		database, err := ParseMySQL(text, "")
		got := fmt.Sprint(err)
		if c := database.config; err == nil {
			got = fmt.Sprintf("%s:%s %s %s %s", c.User, c.Passwd, c.Addr, c.DBName, c.TLSConfig)
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestXMLIsReadByItsDeclarationUnlessTheSourceHasConvertedIt(t *testing.T) {
	for body, charset := range map[string]string{"\xb1\xb1\xbe\xa9": "", "北京": "utf-8"} {
		content := "<?xml version='1.0' encoding='GBK'?><a>" + body + "</a>"
		change, why := verbatim(wire.Ref{Kind: wire.File, Name: "a.xml"}, []byte(content))
		if change.Format != "xml" || change.Charset != charset || why != "" {
			t.Errorf("%q: got %s in %q: %s", body, change.Format, change.Charset, why)
		}
	}
}
