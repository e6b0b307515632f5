package format

import (
	"strings"
	"testing"
)

func TestTextThatDoesNotDecodeIsRefusedWithItsLine(t *testing.T) {
	for name, f := range map[string]File{
		"GBK as UTF-8":       {Properties, "", []byte("a=1\ncity=\xb1\xb1\xbe\xa9")},
		"broken GBK":         {Text, "gbk", []byte("a\n\xb1")},
		"lone surrogate":     {Text, "", []byte("\xff\xfe\n\x00\x00\xd8a\x00")},
		"UTF-16 with no BOM": {Properties, "", []byte("\n\x00a\x00")},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := f.Parse()
			if p := wantProblem(t, err, "--charset"); p.Line != 2 || !strings.Contains(p.Message, "the format binary") {
				t.Errorf("got %v", p)
			}
			_, err = f.Text()
			wantProblem(t, err, "--charset")
		})
	}
	mustParse(t, File{Binary, "", []byte("\x00\xff")})
}

func TestEditsKeepTheCharsetAndBOM(t *testing.T) {
	for name, c := range map[string]struct {
		file        File
		value, want string
	}{
		"GBK":                   {File{Properties, "gbk", []byte("city=\xb1\xb1\xbe\xa9\nk=1")}, "北", "city=\xb1\xb1\xbe\xa9\nk=\xb1\xb1"},
		"two spellings of €":    {File{Properties, "gbk", []byte("a=\x80\nb=\xa2\xe3\nk=1")}, "2", "a=\x80\nb=\xa2\xe3\nk=2"},
		"on the edited line":    {File{JSON, "gbk", []byte("{\"a\":\"\xa2\xe3\",\"k\":1}")}, "2", "{\"a\":\"\xa2\xe3\",\"k\":2}"},
		"ISO-8859-1":            {File{Properties, "iso-8859-1", []byte("a=\x80\nk=1")}, "é€😀", "a=\x80\nk=\xe9\\u20AC\\uD83D\\uDE00"},
		"YAML escapes":          {File{YAML, "iso-8859-1", []byte("k: x")}, "北", `k: "\u5317"`},
		"UTF-8 BOM":             {File{Properties, "", []byte("\xef\xbb\xbfk=80")}, "81", "\xef\xbb\xbfk=81"},
		"BOM beats declaration": {File{Env, "gbk", []byte("\xfe\xff\x00k\x00=")}, "北", "\xfe\xff\x00k\x00=\x53\x17"},
		"a genuine U+FFFD":      {File{Env, "utf-16le", []byte("#\x00\xfd\xff\n\x00")}, "", "#\x00\xfd\xff\n\x00k\x00=\x00\n\x00"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := c.file.Edit(set("k", c.value))
			wantContent(t, got, err, c.want)
		})
	}
}

func TestTheTextViewKeepsEveryOtherByte(t *testing.T) {
	f := File{Properties, "gbk", []byte("# \xb1\xb1\xbe\xa9\r\n\r\nttl=5\r\n")}
	text, err := f.Text()
	if text != "# 北京\r\n\r\nttl=5\r\n" || err != nil {
		t.Fatalf("got %q, %v", text, err)
	}
	got, err := f.WithText(strings.Replace(text, "ttl", "#ttl", 1))
	wantContent(t, got, err, "# \xb1\xb1\xbe\xa9\r\n\r\n#ttl=5\r\n")
	if keys := mustParse(t, got).Keys; len(keys) > 0 {
		t.Errorf("got %v", keys)
	}
	_, err = f.WithText("a=1\nb=😀")
	if p := wantProblem(t, err, "lacks"); p.Line != 2 || p.Column != 3 {
		t.Errorf("got %v", p)
	}
}

func TestCharsetNames(t *testing.T) {
	for name, want := range map[string]string{
		"": "utf-8", "UTF8": "utf-8", "Latin1": "iso-8859-1", "GB2312": "gbk", "CP936": "gbk", "cp1252": "windows-1252", "SJIS": "shift_jis",
		"UTF-16": "utf-16be", "ascii": "us-ascii", "big5": "big5", "gb18030": "gb18030", "euc-kr": "euc-kr", "klingon": "", "iso-2022-jp": "", "utf-7": "",
	} {
		got, err := ParseCharset(name)
		if again, _ := ParseCharset(got); got != want || (err == nil) != (want != "") || want != "" && again != want {
			t.Errorf("%q: got %q, %v", name, got, err)
		}
	}
}
