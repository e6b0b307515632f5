package folder

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
)

type contents = map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filesOf(c contents) []File {
	var files []File
	for _, name := range slices.Sorted(maps.Keys(c)) {
		files = append(files, File{Name: name, Dest: name, Content: []byte(c[name])})
	}
	return files
}

func own(t *testing.T, options Options) *Folder {
	t.Helper()
	f := New(options)
	must(t, f.Own())
	t.Cleanup(f.Close)
	return f
}

func place(f *Folder, files []File) (*Plan, error) {
	plan, err := f.Plan(fmt.Sprint(len(files)), files)
	if err != nil {
		return nil, err
	}
	if err := plan.Preview(); err != nil {
		return nil, err
	}
	return plan, plan.Place()
}

// apply returns the names that changed.
func apply(t *testing.T, f *Folder, files []File) []string {
	t.Helper()
	plan, err := place(f, files)
	must(t, err)
	must(t, f.Commit())
	must(t, f.Tidy())
	return plan.Names()
}

// listing shows all that is in dir, apart from the record and the sets.
// A file that is reached through the agent's links appears as a plain one.
func listing(t *testing.T, dir string) contents {
	t.Helper()
	found := contents{}
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if name == recordFile || name == dataLink || strings.HasPrefix(name, setPrefix) {
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil:
			found[name] = "dangling"
		case info.IsDir():
			inside := listing(t, path)
			if len(inside) == 0 {
				found[name+"/"] = ""
			}
			for below, content := range inside {
				found[name+"/"+below] = content
			}
		default:
			content, err := os.ReadFile(path)
			must(t, err)
			found[name] = string(content)
		}
	}
	return found
}

func expect(t *testing.T, dir string, want contents) {
	t.Helper()
	if diff := cmp.Diff(want, listing(t, dir)); diff != "" {
		t.Fatalf("the folder differs (-want +got):\n%s", diff)
	}
}

func stat(t *testing.T, path ...string) fs.FileInfo {
	t.Helper()
	info, err := os.Stat(filepath.Join(path...))
	must(t, err)
	return info
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func TestRemovesOnlyWhatItWroteAcrossRestarts(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/theirs", "x")
	must(t, os.Mkdir(dir+"/their-folder", 0o755))
	f := own(t, Options{Dir: dir})
	apply(t, f, filesOf(contents{"a": "1", "empty": "", "x/y/z": "2", "shared/mine": "3", "their-folder/mine": "4"}))
	write(t, dir+"/shared/theirs", "y")
	f.Close()

	f = own(t, Options{Dir: dir})
	apply(t, f, filesOf(contents{"empty": ""}))
	expect(t, dir, contents{"theirs": "x", "empty": "", "shared/theirs": "y", "their-folder/": ""})

	must(t, os.Remove(dir+"/shared/theirs"))
	apply(t, f, nil)
	expect(t, dir, contents{"theirs": "x", "their-folder/": ""})
}

func TestFolderHoldsNothingButTheRelease(t *testing.T) {
	dir := t.TempDir()
	if err := unix.Setxattr(dir, "user.probe", []byte("1"), 0); err != nil {
		t.Skipf("no extended attributes here: %v", err)
	}
	apply(t, own(t, Options{Dir: dir}), filesOf(contents{"a": "1"}))
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("got %v", entries)
	}
}

func TestRecordTooLargeForAnAttributeMovesToAFile(t *testing.T) {
	dir := t.TempDir()
	many := contents{}
	for i := range 170 {
		many[fmt.Sprintf("%0200d/%0200d", 0, i)] = ""
	}
	f := own(t, Options{Dir: dir})
	apply(t, f, filesOf(contents{"first": ""}))
	apply(t, f, filesOf(many))
	stat(t, dir, recordFile)
	apply(t, f, filesOf(contents{"last": ""}))
	expect(t, dir, contents{"last": ""})
}

func TestRecordSurvivesAMoveOfTheFolder(t *testing.T) {
	base := t.TempDir()
	f := own(t, Options{Dir: base + "/one"})
	apply(t, f, filesOf(contents{"a": "1"}))
	f.Close()
	must(t, os.Rename(base+"/one", base+"/two"))
	apply(t, own(t, Options{Dir: base + "/two"}), nil)
	expect(t, base+"/two", contents{})
}

func TestForgedRecordRemovesNothingOutside(t *testing.T) {
	base := t.TempDir()
	write(t, base+"/precious", "x")
	write(t, base+"/dir/"+recordFile, fmt.Sprintf(`{"version":1,"files":["../precious",%q,"up/precious"],"dirs":["."]}`, base+"/precious"))
	must(t, os.Symlink("..", base+"/dir/up"))
	apply(t, own(t, Options{Dir: base + "/dir"}), nil)
	stat(t, base, "precious")
}

func TestTwoAgentsCannotOwnOneFolder(t *testing.T) {
	base := t.TempDir()
	first := own(t, Options{Dir: base + "/dir"})
	must(t, os.Symlink("dir", base+"/alias"))
	if err := New(Options{Dir: base + "/alias"}).Own(); err == nil || !strings.Contains(err.Error(), "another agent owns") {
		t.Fatalf("got %v", err)
	}
	first.Close()
	own(t, Options{Dir: base + "/alias"})
}

func TestModes(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	dir := t.TempDir()
	write(t, dir+"/existing", "old")
	must(t, os.Chmod(dir+"/existing", 0o664))
	f := own(t, Options{Dir: dir})
	files := []File{
		{Name: "existing", Dest: "existing"}, {Name: "new", Dest: "sub/new"},
		{Name: "secret", Dest: "secret", Secret: true}, {Name: "told", Dest: "told", Secret: true, Mode: new(fs.FileMode(0o440))},
	}
	apply(t, f, files)
	for name, want := range map[string]fs.FileMode{"existing": 0o664, "sub": 0o755, "sub/new": 0o644, "secret": 0o600, "told": 0o440} {
		if got := stat(t, dir, name).Mode().Perm(); got != want {
			t.Errorf("%s has mode %o, want %o", name, got, want)
		}
	}
	files[0].Mode = new(fs.FileMode(0o640))
	if changed := apply(t, f, files); !slices.Equal(changed, []string{"existing"}) || stat(t, dir, "existing").Mode() != 0o640 {
		t.Errorf("a new mode alone changed %q", changed)
	}
}

func TestOwners(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	dir := t.TempDir()
	write(t, dir+"/kept", "old")
	must(t, os.Chown(dir+"/kept", 1234, 1235))
	apply(t, own(t, Options{Dir: dir}), []File{{Name: "kept", Dest: "kept"}, {Name: "told", Dest: "told", Owner: &Owner{-1, 77}}})
	kept, told := attributesOf(stat(t, dir, "kept")), attributesOf(stat(t, dir, "told"))
	if kept.UID != 1234 || kept.GID != 1235 || told.UID != 0 || told.GID != 77 {
		t.Errorf("got %+v and %+v", kept, told)
	}
}

func TestAnotherUsersJournalIsNotObeyed(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, openJournal), `{"version":1}`)
	must(t, os.Chown(filepath.Join(dir, workDir), 1234, 1234))
	if _, err := own(t, Options{Dir: dir}).Restore(); err == nil || !strings.Contains(err.Error(), "not this user's own") {
		t.Errorf("got %v", err)
	}
}

func TestSymlinkStaysAndItsTargetIsWritten(t *testing.T) {
	dir, allowed := t.TempDir(), t.TempDir()
	write(t, dir+"/real/a", "old")
	must(t, os.Symlink("real/a", dir+"/a"))
	must(t, os.Symlink(allowed+"/not/yet", dir+"/b"))
	apply(t, own(t, Options{Dir: dir, Allow: []string{allowed}}), filesOf(contents{"a": "1", "b": "2"}))
	expect(t, dir, contents{"a": "1", "real/a": "1", "b": "2"})
	expect(t, allowed, contents{"not/yet": "2"})
}

func TestObstaclesAreRefusedAndNothingChanges(t *testing.T) {
	for name, c := range map[string]struct {
		plant      func(dir, outside string) error
		file, want string
	}{
		"link to a file outside":   {func(d, o string) error { return os.Symlink(o+"/victim", d+"/x") }, "x", "--allow"},
		"link to a folder outside": {func(d, o string) error { return os.Symlink(o, d+"/x") }, "x/victim", "--allow"},
		"dangling link":            {func(d, _ string) error { return os.Symlink("../new", d+"/x") }, "x", "--allow"},
		"loop":                     {func(d, _ string) error { return os.Symlink("x", d+"/x") }, "x", "too many levels"},
		"link to another file":     {func(d, _ string) error { return os.Symlink("a", d+"/x") }, "x", "two files"},
		"pipe":                     {func(d, _ string) error { return syscall.Mkfifo(d+"/x", 0o600) }, "x", "not a regular file"},
		"someone's folder":         {func(d, _ string) error { return os.Mkdir(d+"/x", 0o755) }, "x", "is a folder"},
		"someone's file":           {func(d, _ string) error { return os.WriteFile(d+"/x", nil, 0o644) }, "x/y", "did not write"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, outside := t.TempDir(), t.TempDir()
			write(t, outside+"/victim", "safe")
			must(t, c.plant(dir, outside))
			_, err := place(own(t, Options{Dir: dir}), filesOf(contents{"a": "1", c.file: "2"}))
			if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), c.want) || len(entries) != 1 {
				t.Errorf("got %v and %v", err, entries)
			}
			expect(t, outside, contents{"victim": "safe"})
		})
	}
}

func TestSymlinkPlantedAfterPlanningLeadsNowhere(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(dir+"/sub", 0o755))
	plan, err := own(t, Options{Dir: dir}).Plan("r", filesOf(contents{"sub/a": "1"}))
	must(t, err)
	must(t, os.Remove(dir+"/sub"))
	must(t, os.Symlink(outside, dir+"/sub"))
	if plan.Place() == nil {
		t.Error("placed through the link")
	}
	expect(t, outside, contents{})
}

func TestInPlaceKeepsTheInodeAndLeavesNoTail(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a", "a long first text")
	before := stat(t, dir, "a")
	apply(t, own(t, Options{Dir: dir}), []File{{Name: "a", Dest: "a", Content: []byte("short"), InPlace: true}})
	expect(t, dir, contents{"a": "short"})
	if !os.SameFile(before, stat(t, dir, "a")) {
		t.Error("the inode changed")
	}
}

func TestSwapKeepsTheSetBeforeForItsReaders(t *testing.T) {
	dir := t.TempDir()
	f := own(t, Options{Dir: dir, Swap: true})
	var sets []string
	for _, n := range []string{"1", "2", "3"} {
		apply(t, f, filesOf(contents{"a": n, "sub/b": n, "only" + n: ""}))
		expect(t, dir, contents{"a": n, "sub/b": n, "only" + n: ""})
		sets = append(sets, f.currentSet())
	}
	expect(t, filepath.Join(dir, sets[1]), contents{"a": "2", "sub/b": "2", "only2": ""})
	if left, _ := filepath.Glob(dir + "/" + setPrefix + "*"); len(left) != 2 || f.readlink("sub") != "..data/sub" {
		t.Errorf("got sets %q", left)
	}

	last := contents{"a": "3", "sub/b": "3", "only3": ""}
	must(t, os.Remove(dir+"/a"))
	if changed := apply(t, f, filesOf(last)); !slices.Equal(changed, []string{"a"}) || f.currentSet() != sets[2] {
		t.Errorf("repairing a link changed %q", changed)
	}
	expect(t, dir, last)
	if changed := apply(t, f, filesOf(last)); changed != nil {
		t.Errorf("the same release changed %q", changed)
	}
}
