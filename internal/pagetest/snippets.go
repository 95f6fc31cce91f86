package pagetest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/kernfit/kernfit"

// given is what every snippet may use. example("pumps.train") reads a table of examples/.
const given = `
var ctx = context.Background()

func example(name string) *data.Set {
	t, err := table.Read(ctx, "examples/"+name+".csv", table.Options{})
	if err != nil {
		panic(err)
	}
	return t.Set
}
`

// importPaths has the packages that snippets use, apart from those in a folder of the repository.
var importPaths = map[string]string{
	"context": "context", "embed": "embed", "fmt": "fmt", "io": "io", "log": "log", "math": "math", "os": "os",
	"http": "net/http", "kernfit": module,
}

// runSnippets makes a package of each page's Go. All are linked into one program, since linking takes the time.
func runSnippets(t *testing.T, repository, root string, folders []folder) {
	var imports, cases string
	for _, f := range folders {
		if name := filepath.Base(f.dir); f.snippets != nil {
			write(t, f.dir, "snippets.go", f.source(t, repository))
			imports += fmt.Sprintf("import %s \"manual/%[1]s\"\n", name)
			cases += fmt.Sprintf("case %q: %[1]s.Run()\n", name)
		}
	}
	if cases == "" {
		return
	}
	write(t, root, "main.go", "package main\nimport \"os\"\n"+imports+"func main() { switch os.Args[1] {\n"+cases+"} }\n")
	run(t, root, "go", "build", "-ldflags=-s -w", "-o", "snippets.exe", ".")
	for _, f := range folders {
		if f.snippets != nil {
			t.Run("go/"+f.Path, func(t *testing.T) {
				var excerpt strings.Builder
				for _, b := range f.snippets {
					excerpt.WriteString(printed(b.Code))
				}
				checkExcerpt(t, "its Go", run(t, f.dir, filepath.Join(root, "snippets.exe"), filepath.Base(f.dir)), excerpt.String())
			})
		}
	}
}

// source returns the page's snippets as a package. A paragraph of declarations goes to its top level. The
// others make up the function Run, in which each snippet sees the variables of those before it.
func (f *folder) source(t *testing.T, repository string) string {
	declarations, body := given, ""
	for _, b := range f.snippets {
		body += "{\n"
		line := b.Line
		for paragraph := range strings.SplitAfterSeq(b.Code, "\n\n") {
			if _, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+paragraph, 0); err == nil {
				declarations += f.place(line) + paragraph + "\n"
			} else {
				body += f.statements(t, paragraph, line)
			}
			line += strings.Count(paragraph, "\n")
		}
	}
	code := declarations + "func Run() {\n" + body + strings.Repeat("}", len(f.snippets)) + "}\n"
	return "package page\n" + importsOf(t, repository, code) + code
}

// place has the compiler and panics report what follows as that line of the page.
func (f *folder) place(line int) string { return fmt.Sprintf("//line %s:%d\n", f.Path, line) }

// statements adds what snippets leave out for brevity: a check of each error, and a use of each variable.
func (f *folder) statements(t *testing.T, paragraph string, line int) (code string) {
	files, source := token.NewFileSet(), "package p; func _() {\n"+f.place(line)+paragraph+"\n}"
	file, err := parser.ParseFile(files, "", source, 0)
	check(t, err)
	for _, s := range file.Decls[0].(*ast.FuncDecl).Body.List {
		start := files.Position(s.Pos())
		code += f.place(start.Line) + source[start.Offset:files.Position(s.End()).Offset]
		if assignment, ok := s.(*ast.AssignStmt); ok {
			for _, left := range assignment.Lhs {
				switch name := fmt.Sprint(left); {
				case name == "err":
					code += "; if err != nil { panic(err) }"
				case name != "_" && assignment.Tok == token.DEFINE:
					code += "; _ = " + name
				}
			}
		}
		code += "\n"
	}
	return code
}

// importsOf returns an import for each package that code names.
func importsOf(t *testing.T, repository, code string) (imports string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+code, 0)
	check(t, err)
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			name := fmt.Sprint(selector.X)
			path := importPaths[name]
			if _, err := os.Stat(filepath.Join(repository, name)); path == "" && err == nil {
				path = module + "/" + name
			}
			if line := fmt.Sprintf("import %q\n", path); path != "" && !strings.Contains(imports, line) {
				imports += line
			}
		}
	}
	return imports
}
