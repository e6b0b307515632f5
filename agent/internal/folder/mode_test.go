package folder

import (
	"io/fs"
	"os"
	"slices"
	"testing"
)

// modeHost has one file, "a", and starts a new agent for each release.
type modeHost struct {
	*testing.T
	style
	dir string
}

func (h modeHost) plan(release string, file File) (*Folder, *Plan) {
	f := own(h.T, Options{Dir: h.dir, Swap: h.swap})
	file.Name, file.Dest, file.InPlace = "a", "a", h.inPlace
	plan, err := f.Plan(release, []File{file})
	must(h, err)
	return f, plan
}

func (h modeHost) end(f *Folder, want fs.FileMode) {
	h.Helper()
	must(h, f.Commit())
	must(h, f.Tidy())
	f.Close()
	if got := stat(h.T, h.dir, "a").Mode(); got != want {
		h.Fatalf("the mode is %o, want %o", got, want)
	}
}

func (h modeHost) apply(release string, file File, want fs.FileMode) []string {
	h.Helper()
	f, plan := h.plan(release, file)
	must(h, plan.Place())
	h.end(f, want)
	return plan.Names()
}

func (h modeHost) chmod(mode fs.FileMode) { must(h, os.Chmod(h.dir+"/a", mode)) }

func plain(content string) File  { return File{Content: []byte(content)} }
func secret(content string) File { return File{Content: []byte(content), Secret: true} }

var modeStories = map[string]func(modeHost){
	"follows the secret in and out": func(h modeHost) {
		h.apply("1", plain("x"), 0o644)
		h.apply("2", secret("pw"), 0o600)
		h.apply("3", secret("other"), 0o600)
		h.apply("4", plain("x"), 0o644)
		if changed := h.apply("5", secret("x"), 0o600); !slices.Equal(changed, []string{"a"}) {
			h.Errorf("the mode alone changed %q", changed)
		}
	},
	"a new template brings the secret": func(h modeHost) {
		h.apply("1", plain("x"), 0o644)
		h.apply("1", secret("pw"), 0o600)
	},
	"made for a secret": func(h modeHost) {
		h.apply("1", secret("pw"), 0o600)
		h.apply("2", plain("x"), 0o600)
	},
	"there before the agent": func(h modeHost) {
		write(h.T, h.dir+"/a", "theirs")
		h.chmod(0o644)
		h.apply("1", plain("x"), 0o644)
		h.apply("2", secret("pw"), 0o644)
	},
	"set by a flag": func(h modeHost) {
		h.apply("1", File{Mode: new(openMode)}, 0o644)
		h.apply("2", secret("pw"), 0o644)
	},
	"changed by hand": func(h modeHost) {
		h.apply("1", plain("x"), 0o644)
		h.chmod(0o600)
		h.apply("2", secret("pw"), 0o600)
		h.apply("3", plain("x"), 0o600)
	},
	"opened again by hand": func(h modeHost) {
		h.apply("1", plain("x"), 0o644)
		h.apply("2", secret("pw"), 0o600)
		h.chmod(0o644)
		h.apply("3", secret("other"), 0o644)
		h.apply("4", secret("third"), 0o644)
	},
	"left open by an earlier agent": func(h modeHost) {
		h.apply("1", plain("pw"), 0o644) // which leaves the same record
		if changed := h.apply("1", secret("pw"), 0o644); changed != nil {
			h.Errorf("a restart changed %q", changed)
		}
		h.apply("2", secret("pw"), 0o644)
		h.apply("3", secret("other"), 0o600)
	},
	"restored": func(h modeHost) {
		h.apply("1", plain("x"), 0o644)
		f, plan := h.plan("2", secret("pw"))
		must(h, plan.Place())
		_, err := f.Restore()
		must(h, err)
		h.end(f, 0o644)
		h.apply("3", secret("pw"), 0o600)
	},
	"fallen back": func(h modeHost) {
		h.apply("1", plain("x"), 0o644)
		fallBack := func(file File, tried, back fs.FileMode) {
			f, plan := h.plan("tried", file)
			fallback, err := plan.Fallback()
			must(h, err)
			must(h, plan.Place())
			h.end(f, tried)
			h.apply(fallback.Release, fallback.Files[0], back)
		}
		fallBack(secret("pw"), 0o600, 0o644)
		h.apply("2", secret("pw"), 0o600)
		fallBack(plain("x"), 0o644, 0o600)
		h.apply("3", plain("x"), 0o644)
	},
}

func TestOnlyAModeOfTheAgentsChoiceFollowsSecrets(t *testing.T) {
	eachStyle(t, []string{"rename", "in place", "swap"}, func(t *testing.T, s style) {
		for name, story := range modeStories {
			t.Run(name, func(t *testing.T) { story(modeHost{t, s, t.TempDir()}) })
		}
	})
}
