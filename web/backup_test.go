package web_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
)

func storeFlags(settings web.Settings) []string {
	if settings.Database != "" {
		return []string{"--database", settings.Database}
	}
	return []string{"--data", settings.DataDir}
}

func restore(t *testing.T, path string, settings web.Settings) error {
	_, err := hostCommand(t, append([]string{"restore", path}, storeFlags(settings)...)...)
	return err
}

// tables is a backup's text without what a restore and a backup add: the header, the epoch, the clock and their own records.
func tables(t *testing.T, path string) []string {
	packed, err := os.ReadFile(path)
	equal(t, "reading", err, nil)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	equal(t, "unpacking", err, nil)
	text, _ := io.ReadAll(unpacked)
	lines := slices.DeleteFunc(strings.Split(string(text), "\n")[5:], func(line string) bool { return strings.Contains(line, `"store.`) })
	slices.Sort(lines)
	return lines
}

func TestABackupMovesEverythingBetweenTheDatabasesAndBack(t *testing.T) {
	t.Parallel()
	dir, first := t.TempDir(), embedded(t)
	first.MasterKey = masterKey
	r := start(t, first)
	r.publish("common/all", secret(item("key", "opensesame")), file("empty.txt", ""), file("a.bin", "\x00\xff"))
	r.extend(shop, "common/all", file("a.txt", "${rollcall:key} 北京"))
	for i := range 30 {
		r.publish(shop, item("pool", fmt.Sprint(i)))
	}
	r.answer(shop, "h1", wire.Applied)
	call(r, adminapi.Publish, staged(adminapi.Plan{Stages: []string{"1"}, BakeSeconds: new(0.0), Manual: true, TimeoutSeconds: 3600}, item("pool", "canary")))
	id := call(r, adminapi.Publish, to("pay/prod", forReview(item("x", "1")))).Review
	bob, fleet := r.newUser("bob", "publisher */*/*"), r.newToken("fleet", "client", shop)
	r.setTarget("hook", "webhook", "http://127.0.0.1:1/never-called", "", "schedule_failed")
	r.addRoutes(toEnv("7f3a", "prod"))
	held := fleet.pull(shop, wire.Cursor{})

	path := filepath.Join(dir, "0")
	output, err := hostCommand(t, "backup", path, "--server", r.url, "--token", r.token)
	equal(t, "the backup", err, nil)
	contains(t, output, "scopes: 3, releases: 33, users: 2")
	original := tables(t, path)
	lacks(t, strings.Join(original, "\n"), append(traces("opensesame", masterKey), fleet.token)...)

	for i, settings := range []web.Settings{postgres(t), embedded(t)} {
		equal(t, "restoring", restore(t, path, settings), nil)
		contains(t, fmt.Sprint(restore(t, path, settings)), "not empty")
		path = filepath.Join(dir, fmt.Sprint(i+1))
		_, err = hostCommand(t, append([]string{"backup", path}, storeFlags(settings)...)...)
		equal(t, "the next backup", err, nil)
		equal(t, "the tables", tables(t, path), original)

		settings.MasterKey = masterKey
		restored := start(t, settings)
		update := restored.as(fleet.token).pull(shop, wire.Cursor{})
		equal(t, "the content", contents(update), contents(held))
		equal(t, "whether the epoch is the same", update.Epoch == held.Epoch, false)
		equal(t, "the route", restored.feed.NacosRoutes().Env("7f3a"), "prod")
		equal(t, "the canary", restored.offer(shop, "h1").Revision, 32)
		restored.as(bob.token).act(id, "approve")
		restored.act(id, "publish")
		restored.newToken("new", "client", "new/prod")
		restored.publish("new/prod", secret(item("x", "1")))
	}
}

func TestABackupIsConsistentWhilePublishesGoOn(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, item("n", "1"))
		path, done := filepath.Join(t.TempDir(), "backup"), make(chan error, 1)
		go func() {
			_, err := hostCommand(t, append([]string{"backup", path}, storeFlags(r.settings)...)...)
			done <- err
		}()
		for n := 2; len(done) == 0; n++ {
			r.publish(shop, item("n", fmt.Sprint(n)))
		}
		equal(t, "the backup", <-done, nil)
		settings := embedded(t)
		equal(t, "restoring", restore(t, path, settings), nil)
		if settings.MasterKey = r.settings.MasterKey; settings.MasterKey == "" {
			key, _ := os.ReadFile(filepath.Join(r.settings.DataDir, "master.key"))
			settings.MasterKey = string(key)
		}
		restored := start(t, settings)
		revision := restored.scope(shop).Revision
		equal(t, "the content", restored.delivered(shop)["n"], fmt.Sprint(revision))
		equal(t, "the newest release", restored.history(shop)[0].Revision, revision)
		contains(t, call(restored, adminapi.ListAudit, adminapi.AuditQuery{AuditFilter: adminapi.AuditFilter{Action: "release"}}).Records[0].Detail, fmt.Sprintf("r%d ", revision))
	})
}

func TestADamagedBackupOrAWrongKeyChangesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.publish(shop, item("pool", "5"))
	sound := []byte(r.send(http.MethodGet, adminapi.GetBackup.Path, "").body)
	unpacked, _ := gzip.NewReader(bytes.NewReader(sound))
	text, _ := io.ReadAll(unpacked)
	repacked := func(old, replacement string) []byte {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write(bytes.Replace(text, []byte(old), []byte(replacement), 1))
		writer.Close()
		return packed.Bytes()
	}
	flipped := bytes.Clone(sound)
	flipped[len(flipped)-6] ^= 1
	path, target := filepath.Join(t.TempDir(), "backup"), web.Settings{DataDir: filepath.Join(t.TempDir(), "new")}
	for _, damage := range []struct {
		content []byte
		cause   string
	}{
		{nil, "not a backup"}, {text, "unpacked"}, {sound[:len(sound)/2], "cut short"}, {sound[:len(sound)-1], "cut short"}, {flipped, "damaged"},
		{repacked(`{"end":true}`+"\n", ""), "cut short"}, {repacked(`"version":1`, `"version":99`), "newer Rollcall"}, {slices.Concat(sound, sound), "damaged"},
	} {
		equal(t, "writing", os.WriteFile(path, damage.content, 0o600), nil)
		contains(t, fmt.Sprint(restore(t, path, target)), damage.cause)
		_, err := os.Stat(target.DataDir)
		equal(t, "whether the folder is still missing", os.IsNotExist(err), true)
	}

	// This one fails only as it is loaded.
	equal(t, "writing", os.WriteFile(path, repacked(`"table":"users"`, `"table":"userz"`), 0o600), nil)
	contains(t, fmt.Sprint(restore(t, path, target)), "userz")
	equal(t, "writing", cmp.Or(os.WriteFile(path, sound, 0o600), os.WriteFile(filepath.Join(target.DataDir, "master.key"), []byte(otherKey), 0o600)), nil)
	contains(t, fmt.Sprint(restore(t, path, target)), "master key of its time")
	equal(t, "removing", os.Remove(filepath.Join(target.DataDir, "master.key")), nil)
	equal(t, "restoring the sound one", restore(t, path, target), nil)
}

func TestHostCommandsUseTheStoreAndTheFileThatWereNamed(t *testing.T) {
	r, dir, empty := start(t, embedded(t)), t.TempDir(), postgres(t)
	fails := func(cause string, args ...string) {
		t.Helper()
		_, err := hostCommand(t, args...)
		contains(t, fmt.Sprint(err), cause)
	}
	link, target, pipe := filepath.Join(dir, "latest"), filepath.Join(dir, "monday"), filepath.Join(dir, "pipe")
	equal(t, "preparing", cmp.Or(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), syscall.Mkfifo(pipe, 0o600)), nil)
	for _, path := range []string{"-", pipe, dir} {
		fails("no plain file", "backup", path, "--data", r.settings.DataDir)
		fails("no plain file", "restore", path, "--data", dir)
	}

	t.Setenv("ROLLCALL_DATABASE", empty.Database)
	t.Setenv("ROLLCALL_NEW_MASTER_KEY", otherKey)
	for _, command := range [][]string{{"admin", "recover"}, {"key", "rotate"}, {"backup", link}} {
		fails("holds no Rollcall store", command...)
		fails("two stores", append(command, "--data", r.settings.DataDir)...)
	}
	fails("excludes", "backup", link, "--server", r.url, "--data", r.settings.DataDir)
	_, err := hostCommand(t, "backup", link, "--server", r.url, "--token", r.token)
	equal(t, "the server's backup", err, nil)
	equal(t, "restoring the link's target", restore(t, target, empty), nil)
}
