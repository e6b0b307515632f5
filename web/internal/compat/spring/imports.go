package spring

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// maxImports bounds the locations that one answer's files import.
const maxImports = 200

// document is one of a file's, in the tree that imports make. The root has no file, and imports the config files.
type document struct {
	file file
	source
	// conditional says that it names profiles, and active that it is served.
	conditional, active bool
	// imports has each location's files. It is filled at the first need.
	imports [][]file
	// What it imports wins over it, and the late over the early. Spring reads the early before it knows the profiles.
	early, late []*document
	// lifted says that it has been moved up the tree, which happens only once.
	lifted bool
}

// all lists a document after those that it imports, which is the order of precedence.
func (d *document) all() (documents []*document) {
	for _, imported := range slices.Concat(d.late, d.early) {
		documents = append(documents, imported.all()...)
	}
	return append(documents, d)
}

// loader builds the tree in Spring Boot's two passes. It reads each file once, so a cycle of imports ends by itself.
type loader struct {
	repository
	// lenient passes over an import that is missing.
	lenient   bool
	root      document
	loaded    map[loadedFile]bool
	locations int
	// spent is what the placeholders of all locations have used of their limits.
	spent resolver
}

type loadedFile struct {
	held *delivery.Held
	name string
}

// load lists the documents of the config files and of all that they import, the highest first.
func load(r repository, lenient bool) ([]*document, error) {
	l := &loader{repository: r, lenient: lenient, loaded: map[loadedFile]bool{}}
	l.root = document{active: true, imports: [][]file{r.find(configFiles(""))}}
	if err := l.readEarly(&l.root); err != nil {
		return nil, err
	}
	if err := l.readLate(&l.root); err != nil {
		return nil, err
	}
	all := l.root.all()
	return all[:len(all)-1], nil
}

// readEarly follows the imports that depend on no profile.
func (l *loader) readEarly(d *document) (err error) {
	if d.conditional {
		return nil
	}
	if d.early, err = l.read(d, func(f file) bool { return !f.ofProfile }); err != nil {
		return err
	}
	for _, imported := range d.early {
		if err := l.readEarly(imported); err != nil {
			return err
		}
	}
	return nil
}

// readLate follows all the others.
func (l *loader) readLate(d *document) error {
	if !d.active {
		return nil
	}
	for _, imported := range d.early {
		if err := l.readLate(imported); err != nil {
			return err
		}
	}
	late, err := l.read(d, func(file) bool { return true })
	if err != nil {
		return err
	}
	d.late = append(d.lift(), late...)
	for _, imported := range late {
		if err := l.readLate(imported); err != nil {
			return err
		}
	}
	return nil
}

// lift takes the files of a profile away from the early documents that import them. So db-prod.yml, which
// application.yml imports as db.yml, comes to win over application-prod.yml.
func (d *document) lift() (lifted []*document) {
	for _, importer := range d.early {
		importer.late = slices.DeleteFunc(importer.late, func(imported *document) bool {
			if !imported.file.ofProfile || imported.lifted {
				return false
			}
			imported.lifted, lifted = true, append(lifted, imported)
			return true
		})
	}
	return lifted
}

// read gives the documents of those of a document's imports that are wanted and new. A later location wins.
func (l *loader) read(d *document, wanted func(file) bool) (documents []*document, err error) {
	if d.imports == nil {
		if d.imports, err = l.importsOf(d); err != nil {
			return nil, err
		}
	}
	for _, files := range slices.Backward(d.imports) {
		for _, f := range files {
			key := loadedFile{f.held, f.entry.Name}
			if l.loaded[key] || !wanted(f) {
				continue
			}
			l.loaded[key] = true
			more, err := f.documents(l.profiles)
			if err != nil {
				return nil, err
			}
			documents = append(documents, more...)
		}
	}
	return documents, nil
}

func (l *loader) importsOf(d *document) (imports [][]file, err error) {
	imports = [][]file{}
	for _, written := range d.Properties.values(importKey) {
		text, err := l.resolve(written)
		if err != nil {
			return nil, err
		}
		for _, location := range list(strings.ReplaceAll(text, ";", ",")) {
			if l.locations++; l.locations > maxImports {
				return nil, d.refuse(fmt.Sprintf("is past the limit of %d imports for one answer", maxImports))
			}
			files, err := l.locate(d, location)
			if err != nil {
				if d.file.entry.Secret { // the refusal is logged
					written = "a location"
				}
				return nil, d.refuse(fmt.Sprintf("imports %.200s, but %v", written, err))
			}
			imports = append(imports, files)
		}
	}
	return imports, nil
}

func (l *loader) locate(d *document, location string) ([]file, error) {
	location, optional := strings.CutPrefix(location, "optional:")
	if location == "" {
		return nil, nil
	}
	p, err := parseLocation(location, d.file.entry.Name)
	if optional && (errors.Is(err, errOutside) || errors.Is(err, errExtension)) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	files := l.find(p)
	if files == nil && !optional && !l.lenient {
		return nil, errMissing
	}
	return files, nil
}

// resolve fills placeholders in from the documents that have been read so far.
func (l *loader) resolve(text string) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	l.spent.values = newResolver(merge(sourcesOf(l.root.all()))).values
	return l.spent.resolve(text)
}

// refuse fails an answer for a fault of this document. It is a 500, as on Spring's server: for a client, 404 means
// that there is no config.
func (d *document) refuse(fault string) error {
	return problem.Refuse(problem.Internal, "%s of %s %s", d.file.entry.Name, d.file.held.Scope.Name(), fault)
}
