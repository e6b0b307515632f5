package folder

import (
	"io/fs"
	"os"
)

// The modes that the agent gives to new files.
const (
	openMode   fs.FileMode = 0o644
	secretMode fs.FileMode = 0o600
)

// modeOrigin says who chose a file's mode, and so whether the agent may change it.
type modeOrigin string

const (
	// madeOpen is openMode by the agent's choice. The record leaves it out, which keeps the record small.
	// So it also stands for the files of an agent that noted no origins.
	madeOpen modeOrigin = ""
	// tightened was madeOpen until it came to hold a secret. It is opened again when it holds none,
	// since the release that takes the secret out may be the undo of one that the application could not read.
	tightened modeOrigin = "tightened"
	// exposed is madeOpen, and was found with a secret in it. A release that changes the file tightens it.
	exposed modeOrigin = "exposed"
	// fixed is any mode that the agent leaves alone.
	fixed modeOrigin = "fixed"
)

// existing is a regular file that a release's file takes the place of.
type existing struct {
	attributes
	// own says that the agent has written it, and same that it has the new content already.
	own, same bool
}

// settleMode gives the mode of the file at path, and notes its origin. old is nil if there is none yet.
func (p *Plan) settleMode(path string, file *File, old *existing) fs.FileMode {
	mode, origin := p.chooseMode(path, file, old)
	// Another mode than the agent's own needs no note while a setting repeats it.
	evident := origin == fixed && file.Mode != nil && mode != openMode
	if origin != madeOpen && !evident && !file.Borrowed {
		p.after.Modes[path] = origin
	}
	p.modes[file] = mode
	return mode
}

func (p *Plan) chooseMode(path string, file *File, old *existing) (fs.FileMode, modeOrigin) {
	switch {
	case file.Mode != nil && file.ModeOrigin != nil:
		return *file.Mode, *file.ModeOrigin
	case file.Mode != nil:
		return *file.Mode, fixed
	case old == nil && file.Secret:
		return secretMode, fixed
	case old == nil:
		return openMode, madeOpen
	}
	origin := p.originOf(path, file, old)
	// Only with a release or new content do the check and the reload get to object.
	newRelease := p.after.Release != p.before.Release
	switch {
	case origin == fixed:
		return old.Mode, fixed
	case !file.Secret:
		return openMode, madeOpen
	case origin == madeOpen && !newRelease && old.same, origin == exposed && (!newRelease || old.same):
		return openMode, exposed
	}
	return secretMode, tightened
}

// originOf is the noted origin, unless someone has changed the mode since.
func (p *Plan) originOf(path string, file *File, old *existing) modeOrigin {
	origin, left := p.before.Modes[path], openMode
	if origin == tightened {
		left = secretMode
	}
	user := os.Geteuid()
	mayChange := !file.InPlace || user == 0 || user == old.UID
	if !old.own || old.Mode != left || !mayChange {
		return fixed
	}
	return origin
}
