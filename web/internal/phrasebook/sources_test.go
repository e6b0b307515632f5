package phrasebook

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/problem"
)

const root = "../../.."

// forPrograms answer agents, SDKs and other systems' clients, and never the console.
var forPrograms = []string{
	"web/compat.go", "web/internal/compat", "web/internal/delivery", "web/internal/fleet/fleet.go",
	"web/internal/access/passes.go",
	"internal/cli", "internal/client", "internal/importer", "internal/bundle/dir.go", "internal/testenv",
}

// sources is what the server's Go code can say.
type sources struct {
	// constants has the template of every constant string.
	constants map[string]bool
	// formats has, for the template of each format that becomes a phrase, a place where it does.
	formats map[string]token.Position
	// variable are the places where such a format is no constant.
	variable []token.Position
}

func readSources(t *testing.T) sources {
	t.Helper()
	found := sources{constants: map[string]bool{}, formats: map[string]token.Position{}}
	positions := token.NewFileSet()
	packages := map[string][]*ast.File{}
	for _, top := range []string{"web", "internal"} {
		err := filepath.WalkDir(filepath.Join(root, top), func(path string, _ fs.DirEntry, err error) error {
			name := filepath.ToSlash(strings.TrimPrefix(path, filepath.Clean(root)))[1:]
			skipped := slices.ContainsFunc(forPrograms, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
			if err != nil || skipped || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
			packages[filepath.Dir(path)] = append(packages[filepath.Dir(path)], file)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, files := range packages {
		found.add(positions, files)
	}
	return found
}

// add reads one package without its imports, which is enough to work out its own constants.
func (s *sources) add(positions *token.FileSet, files []*ast.File) {
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	config := types.Config{Error: func(error) {}}
	_, _ = config.Check("", positions, files, info)
	text := func(expr ast.Expr) (string, bool) {
		value := info.Types[expr].Value
		if literal, is := expr.(*ast.BasicLit); is {
			value = constant.MakeFromLiteral(literal.Value, literal.Kind, 0)
		}
		if value == nil || value.Kind() != constant.String {
			return "", false
		}
		return constant.StringVal(value), true
	}
	wrappers := wrappersIn(files)
	for _, file := range files {
		for node := range ast.Preorder(file) {
			expr, is := node.(ast.Expr)
			if !is {
				continue
			}
			if value, is := text(expr); is {
				s.constants[problem.TemplateOf(value)] = true
				s.constants[problem.Fixed(value).Template] = true
			}
			format := formatOf(expr, wrappers)
			if format == nil {
				continue
			}
			if value, is := text(format); is {
				s.formats[problem.TemplateOf(value)] = positions.Position(format.Pos())
			} else if _, named := format.(*ast.Ident); !named {
				s.variable = append(s.variable, positions.Position(format.Pos()))
			}
		}
	}
}

// sayers says which argument is the format, for the exported functions and methods that make phrases.
var sayers = map[string]int{
	"problem.Say": 0, "problem.Errorf": 0, "problem.Join": 0, "problem.Refuse": 1, "release.Warn": 1, "release.Fault": 1,
	"Reword": 0, "Saying": 0,
}

// formatOf is the format in a call that makes a phrase, or nil.
func formatOf(node ast.Node, wrappers map[string]int) ast.Expr {
	call, is := node.(*ast.CallExpr)
	if !is {
		return nil
	}
	full := types.ExprString(call.Fun)
	last := full[strings.LastIndex(full, ".")+1:]
	at, says := sayers[full]
	if !says {
		at, says = sayers[last]
	}
	if !says && !strings.HasPrefix(full, "fmt.") {
		at, says = wrappers[last]
	}
	if !says || at >= len(call.Args) {
		return nil
	}
	return call.Args[at]
}

// wrappersIn finds a package's functions that pass their format and arguments on to become a phrase.
func wrappersIn(files []*ast.File) map[string]int {
	wrappers := map[string]int{}
	note := func(name string, signature *ast.FuncType, body *ast.BlockStmt) {
		var params []string
		for _, field := range signature.Params.List {
			for _, param := range field.Names {
				params = append(params, param.Name)
			}
		}
		for node := range ast.Preorder(body) {
			format, named := formatOf(node, wrappers).(*ast.Ident)
			if named && node.(*ast.CallExpr).Ellipsis.IsValid() && slices.Contains(params, format.Name) {
				wrappers[name] = slices.Index(params, format.Name)
			}
		}
	}
	for known := -1; known < len(wrappers); {
		known = len(wrappers)
		for _, file := range files {
			for node := range ast.Preorder(file) {
				switch node := node.(type) {
				case *ast.FuncDecl:
					note(node.Name.Name, node.Type, node.Body)
				case *ast.AssignStmt:
					if function, is := node.Rhs[0].(*ast.FuncLit); is {
						note(types.ExprString(node.Lhs[0]), function.Type, function.Body)
					}
				}
			}
		}
	}
	return wrappers
}
