package change

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// fingerprint hashes what an approval binds. Approvals are stored, so a change to this encoding voids every one
// that has been given. It leaves revisions out, so that a publish of other entries meanwhile voids none.
type fingerprint struct {
	q    store.Queries
	hash hash.Hash
	// keys, unless it is nil, takes the same as hash, but of a file with keys only what changes in it.
	// So a publish of its other keys voids no approval either.
	keys hash.Hash
	// gists holds what keys has taken for each pair of files, since descendants share most.
	gists map[string][]byte
}

// approvedStages is a rollout's plan in that encoding. A new field must leave out its zero value.
type approvedStages struct {
	Stages         []string `json:"stages"`
	BakeSeconds    float64  `json:"bakeSeconds,omitempty"`
	Manual         bool     `json:"manual,omitempty"`
	Tolerance      int      `json:"tolerance,omitempty"`
	TimeoutSeconds float64  `json:"timeoutSeconds,omitempty"`
	MaxApplying    int      `json:"maxApplying,omitempty"`

	ProbationSeconds *float64 `json:"probationSeconds,omitempty"`
	RequireVerdict   bool     `json:"requireVerdict,omitempty"`
}

func newFingerprint(q store.Queries) *fingerprint { return &fingerprint{q: q, hash: sha256.New()} }

// newKeyFingerprint parses each file that changes, so it is for plans that someone may have to approve.
func newKeyFingerprint(q store.Queries) *fingerprint {
	return &fingerprint{q: q, hash: sha256.New(), keys: sha256.New(), gists: map[string][]byte{}}
}

// add takes one release. ended is the revision whose rollout it ends, or 0. probationSeconds are the intent's.
func (f *fingerprint) add(step Step, ended int64, probationSeconds *float64, before release.Set, after content) {
	heading := []any{step.Scope.Name().String(), step.Extends, (*approvedStages)(step.Stages), ended}
	if probationSeconds != nil {
		heading = append(heading, *probationSeconds)
	}
	_ = json.NewEncoder(f.hash).Encode(heading) // these always encode, and a hash takes all
	if f.keys != nil {
		_ = json.NewEncoder(f.keys).Encode(heading)
	}
	delta := release.Delta{Before: before, After: after.resolved}.Filled()
	for _, ref := range after.changed {
		var lines []byte
		for _, set := range []release.Set{delta.Before, delta.After} {
			e, present := set[ref]
			lines = fmt.Appendf(lines, "%q %t %s %s %t %t %s\n",
				string(ref.Kind)+":"+ref.Name, present, e.Format, e.Charset, e.Secret, e.HoldsSecret, f.q.Digest(e.Content))
		}
		f.hash.Write(lines)
		if f.keys != nil {
			f.keys.Write(f.gistOf(delta.Before[ref], delta.After[ref], lines))
		}
	}
}

// addPast takes the deleted entries whose history the last release added makes secret.
func (f *fingerprint) addPast(secrets []wire.Ref) {
	var lines []string
	for _, past := range secrets {
		lines = append(lines, fmt.Sprintf("past %q\n", string(past.Kind)+":"+past.Name))
	}
	slices.Sort(lines)
	text := []byte(strings.Join(lines, ""))
	f.hash.Write(text)
	if f.keys != nil {
		f.keys.Write(text)
	}
}

// gistOf is the lines that name both entries whole, unless those are one file with other keys.
func (f *fingerprint) gistOf(before, after release.Entry, whole []byte) []byte {
	if gist, known := f.gists[string(whole)]; known {
		return gist
	}
	gist := whole
	if before.Format == after.Format && before.Charset == after.Charset && before.Secret == after.Secret {
		if was, is := before.Document(), after.Document(); was != nil && is != nil {
			changes := strings.Join(format.Gist(was, is), "\n")
			gist = fmt.Appendf(nil, "keys %q %x\n", after.Name, sha256.Sum256([]byte(changes)))
		}
	}
	f.gists[string(whole)] = gist
	return gist
}

func (f *fingerprint) sum() string { return f.q.Fingerprint(f.hash.Sum(nil)) }

func (f *fingerprint) keySum() string {
	if f.keys == nil {
		return f.sum()
	}
	return f.q.Fingerprint(f.keys.Sum(nil))
}
