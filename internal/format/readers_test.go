package format

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

// A realReader returns the values of the keys k0, k1 and so on of a file. In INI, each is in a section s0, s1….
type realReader func(t *testing.T, file string, count int) []string

func runReader(t *testing.T, file, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	command.Dir, command.Stderr = filepath.Dir(file), os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

func decodeValues(t *testing.T, output string) (values []string) {
	t.Helper()
	if err := json.Unmarshal([]byte(output), &values); err != nil {
		t.Fatalf("%v: %.500s", err, output)
	}
	return values
}

func readByPHP(t *testing.T, file string, count int) []string {
	const script = `$all = parse_ini_file($argv[1], true);
		echo json_encode(array_map(fn($i) => $all["s$i"]["k$i"], range(0, $argv[2] - 1)));`
	return decodeValues(t, runReader(t, file, "php", "-n", "-r", script, file, strconv.Itoa(count)))
}

func readByPython(class string) realReader {
	script := `import configparser, json, sys
parser = configparser.` + class + `()
parser.read(sys.argv[1], encoding="utf-8")
print(json.dumps([parser.get(f"s{i}", f"k{i}") for i in range(int(sys.argv[2]))]))`
	return func(t *testing.T, file string, count int) []string {
		return decodeValues(t, runReader(t, file, "python3", "-I", "-c", script, file, strconv.Itoa(count)))
	}
}

func readByMySQL(t *testing.T, file string, count int) []string {
	args := []string{"--defaults-file=" + file}
	for i := range count {
		args = append(args, "s"+strconv.Itoa(i))
	}
	output := "\n" + strings.TrimSuffix(runReader(t, file, "my_print_defaults", args...), "\n")
	return regexp.MustCompile(`\n--k\d+=`).Split(output, -1)[1:]
}

func readByDotenv(t *testing.T, file string, count int) []string {
	const script = `const [, module, file, count] = process.argv
		const all = require(module).parse(require("fs").readFileSync(file))
		console.log(JSON.stringify(Array.from({length: count}, (_, i) => all["k" + i])))`
	return decodeValues(
		t,
		runReader(t, file, "node", "-e", script, testenv.NodeModule(t, "dotenv"), file, strconv.Itoa(count)),
	)
}

func readByShell(t *testing.T, file string, count int) []string {
	const script = `PATH=; . "$0"; i=0; while [ $i -lt $1 ]; do eval "printf '%s\\0' \"\$k$i\""; i=$((i + 1)); done`
	values := strings.Split(runReader(t, file, "sh", "-c", script, file, strconv.Itoa(count)), "\x00")
	return values[:len(values)-1]
}

func hostileValue(r *rand.Rand) string {
	if r.IntN(6) == 0 {
		return pick(r, []string{
			"", "ab#cd", `a\b"c`, "ab;cd", "ab|cd", "a=b(c)!", "a$b", "On", "none", "NULL", "E_ALL", "PHP_EOL", "007", "-0",
			"1e3", "a b", `"a"`, "'a'", "voilà", `C:\`, `C:\new`, "50%", "it's", "a\nb", "a\"\nb", "${HOME}", "%(a)s", "%%",
		})
	}
	parts := []string{
		"a", "b", "n", "s", "B", "on", "1", " ", " ", "#", ";", "=", ":", ",", "-", ".", "@", "+", "*", "?", "~", "^", "<",
		`\`, `\`, `"`, "'", "`", "$", "${X}", "{", "}", "[", "]", "(", ")", "&", "!", "|", "%", "%(a)s",
		"\n", "\r", "\t", "\b", "\f", "\x1f", "à", "北", "😀", "\u00a0", "\u0085", "\u2028",
	}
	var value strings.Builder
	for range 1 + r.IntN(4) {
		value.WriteString(pick(r, parts))
	}
	return value.String()
}

// writeValue brings a value into a file in one of the ways that a user has. line is the text after the key, in which
// @ stands for a value. It returns what the key must read as, and false if the value is refused.
func writeValue(t *testing.T, r *rand.Rand, f Format, serial int, line, value string) (File, string, bool) {
	name, head := fmt.Sprintf("k%d", serial), ""
	key := name
	if f != Env {
		name, head = fmt.Sprintf("s%d.%s", serial, key), fmt.Sprintf("[s%d]\n", serial)
	}
	withValue := func(text string) File { return fileOf(f, head+key+strings.ReplaceAll(line, "@", text)+"\n") }
	old, want := withValue("old"), value
	var result File
	var err error
	switch r.IntN(4) {
	case 0:
		result, err = old.Edit(set(name, value))
	case 1:
		result, err = fileOf(f, head).Edit(set(name, value))
	default:
		template, items := withValue("${rollcall:item}"), lookupIn(map[string]string{"item": value})
		want = strings.ReplaceAll(values(mustParse(t, template))[name], "${rollcall:item}", value)
		if len(template.Doubts(items)) > 0 {
			return File{}, "", false
		}
		result, err = template.Resolve(items)
	}
	if err != nil {
		wantProblem(t, err, "")
		return File{}, "", false
	}
	// What has been written once can always be inherited and promoted.
	other := pick(r, []File{old, fileOf(f, head)})
	switch r.IntN(3) {
	case 0:
		result, err = Overlay(other, result)
	case 1:
		result, err = Transfer(result, other, []string{name})
	}
	if err != nil {
		t.Fatalf("%q into %q: %v", value, other.Content, err)
	}
	if got := values(mustParse(t, result))[name]; got != want {
		t.Fatalf("we read %q as %q, want %q", result.Content, got, want)
	}
	return result, want, true
}

func TestRealReadersReadBackEveryValueThatIsNotRefused(t *testing.T) {
	const tries = 1500
	python, rawPython := readByPython("ConfigParser"), readByPython("RawConfigParser")
	pythonLines := []string{" = @", "=@", ": x@y", " =\n  one\n  @"}
	for _, c := range []struct {
		format      Format
		lines       []string
		readers     map[string]realReader
		mostRefused int // per cent
	}{
		{
			MySQLINI, []string{"=@", " = @ # c", `="@"`, "='x@y'#c", `=a\s@@`},
			map[string]realReader{"MariaDB": readByMySQL}, 0,
		},
		{
			PHPINI, []string{"=@", " = @ ; c", `="@"`, "='x@y';c", `="a\"@@"`, `="x" @ "y@"`, "=/x/@"},
			map[string]realReader{"PHP": readByPHP}, 0,
		},
		{PythonINI, pythonLines, map[string]realReader{"ConfigParser": python}, 35},
		{RawINI, pythonLines, map[string]realReader{"RawConfigParser": rawPython}, 35},
		{INI, pythonLines, map[string]realReader{"ConfigParser": python, "RawConfigParser": rawPython}, 45},
		{
			Env, []string{"=@", "=@ # c", `="@"`, `="x @ y" # it's`, "='@'", "=x@@"},
			map[string]realReader{"dotenv": readByDotenv, "sh": readByShell}, 15,
		},
	} {
		t.Run(string(c.format), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(15, uint64(len(c.format))))
			var texts, want []string
			for range tries {
				if f, value, ok := writeValue(t, r, c.format, len(want), pick(r, c.lines), hostileValue(r)); ok {
					texts, want = append(texts, string(f.Content)), append(want, value)
				}
			}
			if refused := tries - len(want); refused*100 > c.mostRefused*tries {
				t.Errorf("%d of %d values are refused", refused, tries)
			}
			file := filepath.Join(t.TempDir(), "file")
			if err := os.WriteFile(file, []byte(strings.Join(texts, "")), 0o600); err != nil {
				t.Fatal(err)
			}
			for name, read := range c.readers {
				t.Run(name, func(t *testing.T) {
					got := read(t, file, len(want))
					for i := range want {
						if i >= len(got) || got[i] != want[i] {
							t.Fatalf("%q is read as %q, want %q", texts[i], got[min(i, len(got)):min(i+1, len(got))], want[i])
						}
					}
				})
			}
		})
	}
}
