package folder

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Between these, files change, stay, come and go, and turn into folders and back.
var (
	oldRelease = contents{"changes": "a long old text", "stays": "=", "goes/deep": "old", "file": "old", "folder/x": "old"}
	newRelease = contents{"changes": "new", "stays": "=", "comes/deep": "new", "file/x": "new", "folder": "new"}
)

type style struct{ swapBefore, swap, inPlace, recordInFile bool }

var styles = map[string]style{
	"rename": {}, "in place": {inPlace: true, recordInFile: true},
	"swap": {swapBefore: true, swap: true}, "to swap": {swap: true}, "from swap": {swapBefore: true},
}

func eachStyle(t *testing.T, names []string, test func(*testing.T, style)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, styles[name])
		})
	}
}

// start returns a folder that holds the old release, and the new release's files.
func (s style) start(t *testing.T) (*Folder, []File) {
	dir := t.TempDir()
	if s.recordInFile {
		write(t, filepath.Join(dir, recordFile), "{}")
	}
	before := own(t, Options{Dir: dir, Swap: s.swapBefore})
	apply(t, before, filesOf(oldRelease))
	before.Close()
	files := filesOf(newRelease)
	for i := range files {
		files[i].InPlace = s.inPlace
	}
	return own(t, Options{Dir: dir, Swap: s.swap}), files
}

// crashAt lets n changes reach the disk and no more, as if the process had died.
func crashAt(f *Folder, n int) (crashed func() bool) {
	f.fault = func() error {
		if n--; n < 0 {
			return errors.New("crashed")
		}
		return nil
	}
	return func() bool { return n < 0 }
}

func restart(t *testing.T, f *Folder) *Folder {
	f.Close()
	return own(t, f.options)
}

func undo(f *Folder) (changed []string, err error) {
	if changed, err = f.Restore(); err != nil {
		return nil, err
	}
	if err := f.Commit(); err != nil {
		return nil, err
	}
	return changed, f.Tidy()
}

func visible(t *testing.T, dir string) contents {
	found := listing(t, dir)
	maps.DeleteFunc(found, func(name, _ string) bool { return strings.Contains(name, recordFile) })
	return found
}

// expectWhole also checks the record, by having the folder remove all that it wrote.
func expectWhole(t *testing.T, f *Folder, want contents) {
	t.Helper()
	expect(t, f.dir, want)
	if sets, _ := filepath.Glob(f.dir + "/" + setPrefix + "*"); len(sets) > 2 {
		t.Fatalf("sets are left: %q", sets)
	}
	apply(t, f, nil)
	expect(t, f.dir, contents{})
}

func TestCrashAtEveryStepIsPutRightAtTheNextStart(t *testing.T) {
	eachStyle(t, []string{"rename", "in place", "swap", "to swap"}, func(t *testing.T, s style) {
		for n := 0; ; n++ {
			f, files := s.start(t)
			crashed := crashAt(f, n)
			_, err := place(f, files)
			want := oldRelease
			if err == nil {
				_ = f.Commit()
				if _, err := os.Stat(filepath.Join(f.dir, openJournal)); err != nil {
					want = newRelease
				}
				_ = f.Tidy()
			}
			seen := visible(t, f.dir)
			if s.swapBefore && s.swap {
				if set := listing(t, filepath.Join(f.dir, dataLink)); !maps.Equal(set, oldRelease) && !maps.Equal(set, newRelease) {
					t.Fatalf("after %d changes, ..data holds %v", n, set)
				}
			}

			f = restart(t, f)
			owed, err := undo(f)
			must(t, err)
			if !maps.Equal(seen, want) && len(owed) == 0 {
				t.Fatalf("after %d changes, files were restored and no reload is owed", n)
			}
			expectWhole(t, f, want)
			if !crashed() {
				if n < 20 {
					t.Fatalf("a transaction had only %d steps", n)
				}
				return
			}
		}
	})
}

func TestCrashAtEveryStepOfRestoringIsPutRightToo(t *testing.T) {
	eachStyle(t, []string{"rename", "in place", "from swap"}, func(t *testing.T, s style) {
		for n := 0; ; n++ {
			f, files := s.start(t)
			_, err := place(f, files)
			must(t, err)
			crashed := crashAt(f, n)
			_, _ = undo(f)
			f = restart(t, f)
			_, err = undo(f)
			must(t, err)
			expectWhole(t, f, oldRelease)
			if !crashed() {
				return
			}
		}
	})
}

func TestReloadIsOwedUntilCommit(t *testing.T) {
	f, files := style{}.start(t)
	_, err := place(f, files)
	must(t, err)
	for range 2 {
		f = restart(t, f)
		if owed, err := f.Restore(); err != nil || len(owed) == 0 {
			t.Fatalf("got %q, %v", owed, err)
		}
	}
	must(t, f.Commit())
	if owed, err := f.Restore(); err != nil || owed != nil {
		t.Fatalf("got %q, %v", owed, err)
	}
}

func TestFullDiskAtEveryStepLeavesTheOldRelease(t *testing.T) {
	eachStyle(t, []string{"in place", "swap"}, func(t *testing.T, s style) {
		for n, reached := 0, true; reached; n++ {
			f, files := s.start(t)
			left := n
			f.fault = func() error {
				if left--; left == -1 {
					return syscall.ENOSPC
				}
				return nil
			}
			_, err := place(f, files)
			reached, f.fault = left < 0, nil
			if err != nil && !IsFull(err) {
				t.Fatalf("step %d hid the cause: %v", n, err)
			}
			_, err = undo(f)
			must(t, err)
			expectWhole(t, f, oldRelease)
		}
	})
}
