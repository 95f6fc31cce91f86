// Package pagetest runs the pages of the manual as tests. Each page gets an empty
// folder with a copy of examples/, and its blocks run there in order, by their fence:
//
//   - sh runs under bash, with kernfit on the PATH, and must succeed. A block that cannot
//     run here starts with "# Not tested: " and the reason, and is reported as skipped.
//   - console has commands, which start with "$ " and may go on after a "\", and
//     an excerpt of their output. A command that ends in "&" is a server.
//   - python runs as a script.
//   - go is written to a file if its first line is a comment that names one. The other
//     Go blocks of a page are the parts of one program, which runs after the commands.
//     <!-- go: STATEMENTS --> adds a part that readers do not see.
//   - spec and text do not run. Any other fence is an error.
//
// In Go and Python, a comment after a call of fmt.Println or print is an excerpt of the output.
package pagetest

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A Page is Markdown text, and its path in the repository.
type Page struct{ Path, Text string }

// A Block is a page's fenced code, which starts at Line.
type Block struct {
	Language, Code string
	Line           int
}

var block = regexp.MustCompile("(?m)^```(.*)\n((?s:.*?))^```|^<!-- go: (.*) -->")

// Blocks lists the page's code.
func (p Page) Blocks() (blocks []Block) {
	for _, at := range block.FindAllStringIndex(p.Text, -1) {
		parts, line := block.FindStringSubmatch(p.Text[at[0]:at[1]]), 1+strings.Count(p.Text[:at[0]], "\n")
		if hidden := parts[3]; hidden != "" {
			blocks = append(blocks, Block{"go", hidden, line})
		} else {
			blocks = append(blocks, Block{parts[1], parts[2], line + 1})
		}
	}
	return blocks
}

// Prose returns the page without its code.
func (p Page) Prose() string { return block.ReplaceAllString(p.Text, "") }

// A folder is where a page runs.
type folder struct {
	Page
	dir      string
	snippets []Block
	server   string // the address of the last that was started
}

// Run tests the pages. The repository is the path of its root.
func Run(t *testing.T, repository string, pages ...Page) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the pages need bash")
	}
	repository, err := filepath.Abs(repository)
	check(t, err)
	root := t.TempDir()
	run(t, root, "go", "mod", "init", "manual")
	run(t, root, "go", "work", "init", ".", repository)
	folders := make([]folder, len(pages))
	t.Run("commands", func(t *testing.T) {
		for k, page := range pages {
			t.Run(page.Path, func(t *testing.T) {
				t.Parallel()
				folders[k] = folder{Page: page, dir: filepath.Join(root, "page"+strconv.Itoa(k))}
				check(t, os.CopyFS(filepath.Join(folders[k].dir, "examples"), os.DirFS(filepath.Join(repository, "examples"))))
				folders[k].run(t)
			})
		}
	})
	runSnippets(t, repository, root, folders)
}

var goFile = regexp.MustCompile(`^// (\w+\.go)\n`)

func (f *folder) run(page *testing.T) {
	for _, b := range f.Blocks() {
		page.Run(cmp.Or(b.Language, "line")+":"+strconv.Itoa(b.Line), func(t *testing.T) {
			switch file := goFile.FindStringSubmatch(b.Code); b.Language {
			case "sh", "console", "python":
				skipIfUnable(t, b.Code)
				f.runBlock(t, page, b)
			case "go":
				if file != nil {
					write(t, f.dir, file[1], b.Code)
				} else {
					f.snippets = append(f.snippets, b)
				}
			case "spec", "text":
			default:
				t.Errorf("a block fenced as %q is not tested; see package pagetest for those that are", b.Language)
			}
		})
	}
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
