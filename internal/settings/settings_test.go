package settings_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/settings"
)

func TestVariablesFillOnlyFlagsNotGiven(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	dir := flags.String("dir", "", "")
	watch := flags.String("watch", "auto", "")
	delay := flags.Duration("max-delay", 0, "")
	labels := flags.StringArray("label", nil, "")
	version := flags.Bool("version", false, "")
	t.Setenv("ROLLCALL_DIR", "/from/variable")
	t.Setenv("ROLLCALL_WATCH", "")
	t.Setenv("ROLLCALL_MAX_DELAY", "3s")
	t.Setenv("ROLLCALL_LABEL", "zone=a, rack=7,")
	t.Setenv("ROLLCALL_VERSION", "1.4.0")
	if err := flags.Parse([]string{"--dir", "/from/flag"}); err != nil {
		t.Fatal(err)
	}
	if err := settings.FromEnvironment(flags); err != nil {
		t.Fatal(err)
	}
	if *dir != "/from/flag" || *watch != "auto" || *delay != 3*time.Second || *version {
		t.Errorf("got dir %q, watch %q, delay %v, version %v", *dir, *watch, *delay, *version)
	}
	if !slices.Equal(*labels, []string{"zone=a", "rack=7"}) || !flags.Changed("label") {
		t.Errorf("got labels %q", *labels)
	}
}

func TestBadVariableIsNamed(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Duration("max-delay", 0, "")
	t.Setenv("ROLLCALL_MAX_DELAY", "soon")
	if err := settings.FromEnvironment(flags); err == nil || !strings.Contains(err.Error(), "ROLLCALL_MAX_DELAY") {
		t.Errorf("got %v", err)
	}
}

func TestSecret(t *testing.T) {
	for _, c := range []struct{ name, variable, file, want, failure string }{
		{name: "unset"},
		{name: "variable", variable: "s3cret", want: "s3cret"},
		{name: "file from Windows", file: "\ufeffs3 cret\r\n\r\n", want: "s3 cret"},
		{name: "both", variable: "a", file: "b", failure: "keep one"},
		{name: "empty file", file: "\n", failure: "is empty"},
		{name: "UTF-16", file: "\xff\xfea\x00", failure: "UTF-8"},
		{name: "huge", file: strings.Repeat("a", 1<<17), failure: "64 KiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := ""
			if c.file != "" {
				path = filepath.Join(t.TempDir(), "token")
				if err := os.WriteFile(path, []byte(c.file), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			t.Setenv("ROLLCALL_ADMIN_TOKEN", c.variable)
			t.Setenv("ROLLCALL_ADMIN_TOKEN_FILE", path)
			got, err := settings.Secret("ADMIN_TOKEN")
			if got != c.want || (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
