package release

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// CheckOrphans tells of the overrides whose entry goes while they stay, so that only their instances keep some of it.
// That is an error where the scope itself deletes the entry, and leaves its own override as it is.
// A new override with no entry gets a warning, since its name may be mistyped.
func (l Layers) CheckOrphans(stable Snapshot, resolved Set) (findings []problem.Finding) {
	own := l.Own()
	for _, ref := range slices.DeleteFunc(Refs(own), func(ref wire.Ref) bool { return !ref.IsOverride() }) {
		base := ref.Base()
		if stable.Own[ref].Kind == "" && resolved[base].Kind == "" {
			const text = "overrides nothing, since the scope has no %s: only the instances that it matches get one"
			findings = append(findings, Warn(ref.Name, text, base))
		}
		if stable.Resolved[base].Kind == "" || resolved[base].Kind != "" || Differs(stable.Own, own, ref) {
			continue
		}
		if stable.Own[base].Kind == "" {
			findings = append(findings, Warn(ref.Name, "overrides %s, which goes: its instances keep only this", base.Name))
		} else {
			findings = append(findings, Fault(ref.Name, "overrides %s, which goes: delete the override too", base.Name))
		}
	}
	return append(findings, orphanedKeys(Delta{stable.Resolved, resolved})...)
}

// orphanedKeys warns of the keys that a file loses, as by a new name, and that an override goes on setting.
func orphanedKeys(delta Delta) (findings []problem.Finding) {
	variants := delta.After.Variants()
	for _, base := range variants.Bases() {
		lost := lostKeys(delta, base)
		for _, chosen := range variants.byBase[base] {
			variant := delta.After[base.For(chosen.String())]
			if len(lost) == 0 || variant.Secret || len(findings) == maxFindings {
				continue
			}
			document := variant.Document()
			if at := slices.IndexFunc(lost, func(key string) bool { return has(document, key) }); at >= 0 {
				const text = "goes from %s, but this override still sets it: drop or move it there too"
				found := Warn(variant.Name, text, base.Name)
				found.Key = lost[at]
				findings = append(findings, found)
			}
		}
	}
	return findings
}

// lostKeys leaves out the items of lists, which an override has whole.
func lostKeys(delta Delta, file wire.Ref) (lost []string) {
	before, after := delta.Before[file], delta.After[file]
	if before.Secret || after.Secret || !Differs(delta.Before, delta.After, file) {
		return nil
	}
	was, now := before.Document(), after.Document()
	if was == nil || now == nil {
		return nil
	}
	for _, change := range format.DiffKeys(was, now) {
		if _, inList := format.ListAround(change.Key); change.New == nil && !inList {
			lost = append(lost, change.Key)
		}
	}
	return lost
}
