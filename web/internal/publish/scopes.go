package publish

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const maxSpecific = 10000

// writeScope is write for one scope that exists.
func (p *Publisher) writeScope(ctx context.Context, caller *access.Principal, name wire.Scope, work func(*store.Tx, store.Scope) error) error {
	return p.write(ctx, func(tx *store.Tx) error {
		scope, err := catalog.Find(tx.Queries, caller, name)
		if err != nil {
			return err
		}
		return work(tx, scope)
	})
}

// CreateScope makes a scope: empty, or as a copy of another's stable release.
func (p *Publisher) CreateScope(ctx context.Context, caller *access.Principal, request adminapi.ScopeRequest) (detail adminapi.NewScope, err error) {
	name, err := catalog.ParseScope(request.Name)
	if err != nil {
		return detail, err
	}
	if err := caller.Check(access.Draft, name); err != nil {
		return detail, err
	}
	_, err = p.inBatch(ctx, caller, adminapi.Delivery{Passage: adminapi.Passage{Review: !caller.Can(access.Publish, name)}}, func(b *batch) error {
		scope, err := b.createScope(name)
		if err != nil {
			return err
		}
		t := &target{scope: scope}
		if request.CopyFrom != "" {
			if err := b.copyInto(t, request.CopyFrom); err != nil {
				return err
			}
		}
		detail.Review = b.outcome.Review
		detail.ScopeDetail, err = catalog.Detail(b.tx.Queries, caller, t.scope)
		return err
	})
	return detail, err
}

func (b *batch) copyInto(t *target, from string) error {
	source, err := catalog.FindNamed(b.tx.Queries, b.caller, from)
	if err != nil {
		return err
	}
	original, err := b.load(source)
	if err != nil {
		return err
	}
	if original.own.HoldsSecrets() || len(original.parents) > 0 {
		if err := b.caller.CheckRevealsAll(b.tx.Queries, source, source.Stable, "copying a scope that has secrets or parents"); err != nil {
			return err
		}
	}
	t.own, t.parents, t.scope.Specific = original.own, original.parents, source.Specific
	if !source.Archived { // only then are its parents sure to be live
		t.pins = original.pins
	}
	b.targets, b.delivery.Message = []*target{t}, fmt.Sprintf("Copy of %s r%d", source.Name(), source.Stable)
	if err := b.tx.SaveScope(t.scope); err != nil {
		return err
	}
	return b.commit()
}

// SetArchived stops a scope's publishing and delivery, or starts them again. Its history stays.
func (p *Publisher) SetArchived(ctx context.Context, caller *access.Principal, name wire.Scope, archived bool) (detail adminapi.ScopeDetail, err error) {
	err = p.writeScope(ctx, caller, name, func(tx *store.Tx, scope store.Scope) error {
		if detail, err = catalog.Detail(tx.Queries, caller, scope); err != nil || scope.Archived == archived {
			return err
		}
		if scope.Candidate != 0 {
			return inRollout(scope, "it cannot be archived")
		}
		if children := len(detail.Children) + detail.HiddenChildren; children > 0 {
			return adminapi.Refuse(adminapi.Conflict, "%s cannot be archived while other scopes extend it: %s", name, cmp.Or(spell(detail.Children, children), "ones that you may not read"))
		}
		for _, parent := range detail.Parents {
			above, err := catalog.FindNamed(tx.Queries, access.Server, parent.Scope)
			if err != nil {
				return err
			}
			if above.Archived && !archived {
				return adminapi.Refuse(adminapi.Conflict, "%s extends %s, which is archived: unarchive that first", name, parent.Scope)
			}
		}
		scope.Archived, detail.Archived = archived, archived
		return cmp.Or(tx.Announce(&scope), caller.Record(tx.Queries, map[bool]string{true: "scope.archive", false: "scope.unarchive"}[archived], name.String(), ""))
	})
	return detail, err
}

// MarkSpecific marks or unmarks the keys that promotion into a scope leaves alone.
func (p *Publisher) MarkSpecific(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.SpecificRequest) (list adminapi.SpecificList, err error) {
	err = p.writeScope(ctx, caller, name, func(tx *store.Tx, scope store.Scope) error {
		marks := release.NewSpecific(scope.Specific)
		for _, key := range request.Keys {
			if err := key.Check(); err != nil {
				return adminapi.Refuse(adminapi.Invalid, "%v", err)
			}
			if key.Kind == wire.Item && key.Key != "" {
				return adminapi.Refuse(adminapi.Invalid, "%q is an item, which has no keys", key.Name)
			}
			if marks[key] = true; !request.Specific {
				delete(marks, key)
			}
		}
		if len(marks) > maxSpecific {
			return adminapi.Refuse(adminapi.TooLarge, "a scope has at most %d specific keys: mark a whole file, or the key above them", maxSpecific)
		}
		list.Keys = slices.AppendSeq([]adminapi.KeyRef{}, maps.Keys(marks))
		slices.SortFunc(list.Keys, func(a, b adminapi.KeyRef) int { return cmp.Or(a.Compare(b.Ref), strings.Compare(a.Key, b.Key)) })
		scope.Specific = list.Keys
		return cmp.Or(tx.SaveScope(scope), caller.Record(tx.Queries, "scope.specific", name.String(), "%d keys are now specific", len(list.Keys)))
	})
	return list, err
}
