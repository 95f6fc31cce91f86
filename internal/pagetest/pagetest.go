// Package pagetest runs the commands of a page of the manual as a test.
//
// Its sh and console blocks run in order, under bash, in one empty folder
// with a copy of examples/ and with kernfit on the PATH. Every command must
// succeed. In a console block, commands start with "$ " and may go on after a
// "\"; the other lines are output, which may be an excerpt. Each must be printed,
// in that order, apart from spacing and numbers; percentages must agree within
// three points. A line of "…" is not checked. Fence a block as shell to keep it from running.
package pagetest

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// prelude gives pages the kernfit under test in place of a new build, and keeps the tests from starting themselves.
const prelude = `go() {
		case "$1 $2" in
		"run ./cmd/kernfit") kernfit "${@:3}" ;;
		"install "* | "test "*) ;;
		*) command go "$@" ;;
		esac
	}
`

var (
	block      = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```")
	prompt     = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	number     = regexp.MustCompile(`[-+]?\d(?:[\d,]*\d)?(?:\.\d+)?(?:e[-+]?\d+)?(?: ?m?s\b)?`)
	percentage = regexp.MustCompile(`([\d.]+)%`)
)

// Run runs the text of a page. The repository is the path of its root.
func Run(t *testing.T, repository, page string) {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(repository, "examples"))); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module page\ngo 1.26\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	blocks := block.FindAllStringSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Error("the page has no sh or console block")
	}
	for _, b := range blocks {
		if b[1] == "sh" {
			runShell(t, dir, b[2])
			continue
		}
		outputs := prompt.Split(b[2], -1)[1:]
		for k, command := range prompt.FindAllStringSubmatch(b[2], -1) {
			checkExcerpt(t, command[1], runShell(t, dir, command[1]), outputs[k])
		}
	}
}

func runShell(t *testing.T, dir, script string) string {
	shell := exec.CommandContext(t.Context(), "bash", "-e", "-c", prelude+script)
	shell.Dir = dir
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v\n%s", script, err, output)
	}
	return string(output)
}

func checkExcerpt(t *testing.T, command, output, excerpt string) {
	rest := strings.Split(output, "\n")
	for want := range strings.Lines(excerpt) {
		if want = strings.TrimSpace(want); want == "" || want == "…" {
			continue
		}
		k := slices.IndexFunc(rest, func(got string) bool { return sameLine(got, want) })
		if k < 0 {
			t.Errorf("%s\ndoes not print, in its place, the line\n%s\nbut:\n%s", command, want, output)
			return
		}
		rest = rest[k+1:]
	}
}

func sameLine(a, b string) bool {
	words := func(line string) []string { return strings.Fields(number.ReplaceAllString(line, "0")) }
	return slices.Equal(words(a), words(b)) &&
		slices.EqualFunc(percentage.FindAllStringSubmatch(a, -1), percentage.FindAllStringSubmatch(b, -1), func(a, b []string) bool {
			x, _ := strconv.ParseFloat(a[1], 64)
			y, _ := strconv.ParseFloat(b[1], 64)
			return math.Abs(x-y) <= 3
		})
}
