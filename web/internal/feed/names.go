package feed

import (
	"strings"
	"sync"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Names knows the name of every scope that is not archived, so that one that is missing needs no search of the database.
type Names struct {
	mu sync.RWMutex
	// apps are by their names in lower case.
	apps map[string]*app
	// appAdded closes when an app gets its first scope.
	appAdded chan struct{}
}

type app struct {
	// scopes are by their names in lower case.
	scopes  map[wire.Scope]wire.Scope
	changed chan struct{}
}

func newNames() *Names { return &Names{apps: map[string]*app{}, appAdded: make(chan struct{})} }

func (n *Names) replace(scopes []store.Scope) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, a := range n.apps {
		close(a.changed)
	}
	clear(n.apps)
	n.add(scopes)
}

func (n *Names) update(scopes []store.Scope) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.add(scopes)
}

func (n *Names) add(scopes []store.Scope) {
	for _, scope := range scopes {
		name := fold(scope.Name())
		a := n.apps[name.App]
		if a == nil {
			a = &app{map[wire.Scope]wire.Scope{}, n.appAdded}
			n.apps[name.App], n.appAdded = a, make(chan struct{})
		}
		if scope.Archived {
			delete(a.scopes, name)
		} else {
			a.scopes[name] = scope.Name()
		}
		close(a.changed)
		a.changed = make(chan struct{})
	}
}

func fold(name wire.Scope) wire.Scope {
	return wire.Scope{App: strings.ToLower(name.App), Version: strings.ToLower(name.Version), Env: strings.ToLower(name.Env)}
}

// Changed closes when a scope of the app next changes, and sometimes sooner.
func (n *Names) Changed(appName string) <-chan struct{} {
	n.mu.RLock()
	defer n.mu.RUnlock()
	if a := n.apps[strings.ToLower(appName)]; a != nil {
		return a.changed
	}
	return n.appAdded
}

// Spell finds the scope that has a name in any letter case. If there is none it returns the name.
func (n *Names) Spell(name wire.Scope) (wire.Scope, bool) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	folded := fold(name)
	if a := n.apps[folded.App]; a != nil {
		if spelled, found := a.scopes[folded]; found {
			return spelled, true
		}
	}
	return name, false
}

// Scopes lists an app's scopes, or with no app all, in no order.
func (n *Names) Scopes(appName string) (names []wire.Scope) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	apps := n.apps
	if appName != "" {
		apps = map[string]*app{"": n.apps[strings.ToLower(appName)]}
	}
	for _, a := range apps {
		if a != nil {
			for _, name := range a.scopes {
				names = append(names, name)
			}
		}
	}
	return names
}

// maxNear bounds what Near returns, and so the work of whoever ranks it.
const maxNear = 200

// Near lists scopes that a mistyped name may have meant: those of its app, and the namesakes in apps one typo away.
// Its cost does not grow with the number of scopes.
func (n *Names) Near(name wire.Scope) (names []wire.Scope) {
	name = fold(name)
	if wire.CheckScopePart(name.App) != nil {
		return nil
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	if a := n.apps[name.App]; a != nil {
		for _, spelled := range a.scopes {
			if len(names) == maxNear/2 {
				break
			}
			names = append(names, spelled)
		}
	}
	for _, meant := range oneTypoAway(name.App) {
		a := n.apps[meant]
		if a == nil || len(names) == maxNear {
			continue
		}
		if spelled, found := a.scopes[wire.Scope{App: meant, Version: name.Version, Env: name.Env}]; found {
			names = append(names, spelled)
		}
	}
	return names
}

// oneTypoAway lists each text that has one character more, less or other, or two neighbours swapped.
func oneTypoAway(text string) []string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789._-"
	var texts []string
	for i := range len(text) + 1 {
		head, tail := text[:i], text[i:]
		for _, letter := range alphabet {
			texts = append(texts, head+string(letter)+tail)
			if tail != "" {
				texts = append(texts, head+string(letter)+tail[1:])
			}
		}
		if tail != "" {
			texts = append(texts, head+tail[1:])
		}
		if len(tail) > 1 {
			texts = append(texts, head+tail[1:2]+tail[:1]+tail[2:])
		}
	}
	return texts
}
