package change

import (
	"bytes"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// A certificate and its key may come from different scopes, of which a rollback takes back only one.

// half is a certificate or a private key.
type half struct {
	is       func(release.Entry) bool
	material func(release.Entry) release.KeyMaterial
}

var (
	certificateHalf = half{release.Entry.HasCertificate, release.Entry.Certified}
	keyHalf         = half{release.Entry.HasPEMKey, release.Entry.Keyed}
)

// parting is one half of a pair that a scope gets back, and the other, which stays.
type parting struct {
	moved, stays wire.Ref
	// together is a revision of the scope that has the old version of both, or 0.
	together int64
}

// checkPairs refuses a rollback that parts a certificate from its key in a scope, which may be a descendant.
// If the caller has chosen to keep the current secrets, a descendant gets a warning instead.
func (p *planner) checkPairs(w *Work, c content) ([]problem.Finding, error) {
	r := p.rollback
	if r == nil || r.secrets == KeepSecrets && !w.inherited {
		return nil, nil
	}
	found, parted, err := r.findParting(w, c, certificateHalf, keyHalf)
	if err == nil && !parted {
		found, parted, err = r.findParting(w, c, keyHalf, certificateHalf)
	}
	switch {
	case err != nil || !parted:
		return nil, err
	case r.secrets == KeepSecrets:
		const text = "goes back without %s, which it belongs with"
		return []problem.Finding{release.Warn(found.moved.Name, text, found.stays)}, nil
	}
	way := problem.Say("restore both (--with-secrets)")
	switch {
	case w.inherited && found.together != 0:
		const text = "first restore both there (rollcall rollback %s %d --with-secrets)"
		way = problem.Say(text, w.Scope.Name(), found.together)
	case w.inherited:
		way = problem.Say("first publish a matching %s there", found.stays)
	case r.keepInherited:
		way = problem.Say("restore both (--with-secrets, without --keep-inherited)")
	}
	return nil, problem.Refuse(problem.Invalid, "%s would get %s back without %s, which it belongs with: %s, "+
		"though the old key may have been revoked, or go ahead with the current secrets (--keep-secrets)",
		w.Scope.Name(), found.moved, found.stays, way)
}

func (r *rollback) findParting(w *Work, c content, moving, staying half) (parting, bool, error) {
	before, after := w.Stable.Resolved.Filled(slices.Values(c.changed)), c.resolved.Filled(slices.Values(c.changed))
	for _, ref := range c.changed {
		now, back := before[ref], after[ref]
		if !moving.is(now) || !moving.is(back) || bytes.Equal(now.Content, back.Content) {
			continue
		}
		current, old := moving.material(now), moving.material(back)
		for _, other := range release.Refs(c.resolved) {
			stays := c.resolved[other]
			asChosen := !w.inherited && !release.Differs(r.chosen.Resolved, c.resolved, other)
			if asChosen || !staying.is(stays) || slices.Contains(c.changed, other) {
				continue
			}
			material := staying.material(stays)
			readable := len(current) > 0 && len(old) > 0 && len(material) > 0
			if readable && (!current.Fits(material) || old.Fits(material)) {
				continue
			}
			together, err := lastWithAnother(w, back, stays)
			if store.IsPruned(err) { // nothing shows that they fit
				return parting{moved: ref, stays: other}, true, nil
			}
			if err != nil || readable || together != 0 {
				return parting{ref, other, together}, true, err
			}
		}
	}
	return parting{}, false, nil
}

// lastWithAnother is the newest revision that has an entry as it comes back, beside another version of one that stays.
// It looks no further than where that version first came, and is 0 if there is none.
func lastWithAnother(w *Work, back, stays release.Entry) (int64, error) {
	q, reached := w.Queries().InPassing(), false
	revision := w.stored.Previous
	for steps := 0; revision != 0 && steps < store.MaxStepsBack; steps++ {
		entries, err := q.ResolvedEntries(w.Scope.ID, revision)
		if reached && store.IsPruned(err) {
			break
		}
		if err != nil {
			return 0, err
		}
		has := bytes.Equal(entries[back.Ref].Content, back.Content)
		if then, existed := entries[stays.Ref]; has && existed && !bytes.Equal(then.Content, stays.Content) {
			return revision, nil
		}
		if reached && !has {
			break
		}
		header, err := q.Release(w.Scope.ID, revision)
		if err != nil {
			return 0, err
		}
		reached, revision = has, header.Previous
	}
	return 0, nil
}
