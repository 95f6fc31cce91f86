package pagetest

import (
	"bufio"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// prelude gives pages the kernfit under test in place of a new build, and keeps the tests from starting themselves.
const prelude = `go() {
		case "$1 $2" in
		"run ./cmd/kernfit") kernfit "${@:3}" ;;
		"install ./cmd/kernfit" | "test ./...") ;;
		*) command go "$@" ;;
		esac
	}
`

// optional maps what a block may need, beyond Go and a shell's usual tools, to a command that finds it.
var optional = map[string]string{
	"curl":        "command -v curl",
	"openssl":     "command -v openssl",
	"unzip":       "command -v unzip",
	"numpy":       "python -c 'import numpy'",
	"sklearn":     "python -c 'import sklearn'",
	"onnxruntime": "python -c 'import onnxruntime'",
}

var (
	prompt   = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	untested = regexp.MustCompile(`^# Not tested: .+`)
	// address is where pages expect their server. It stands for the last one that they started.
	address = regexp.MustCompile(`localhost:808\d`)
)

func skipIfUnable(t *testing.T, code string) {
	if reason := untested.FindString(code); reason != "" {
		t.Skip(reason)
	}
	for name, probe := range optional {
		if strings.Contains(code, name) && exec.CommandContext(t.Context(), "bash", "-c", probe).Run() != nil {
			t.Skip(name + " is not installed")
		}
	}
}

// runBlock runs commands or a script. Its servers last as long as the test of the page.
func (f *folder) runBlock(t, page *testing.T, b Block) {
	switch b.Language {
	case "sh":
		f.shell(t, b.Code)
	case "python":
		checkExcerpt(t, b.Code, run(t, f.dir, "python", "-c", b.Code), printed(b.Code))
	case "console":
		excerpts := prompt.Split(b.Code, -1)
		if excerpts[0] != "" {
			t.Fatal(`a console block starts with "$ "`)
		}
		for k, command := range prompt.FindAllStringSubmatch(b.Code, -1) {
			if server, ok := strings.CutSuffix(command[1], "&"); ok {
				checkExcerpt(t, server, f.serve(t, page, server), excerpts[k+1])
			} else {
				checkExcerpt(t, command[1], f.shell(t, command[1]), excerpts[k+1])
			}
		}
	}
}

func (f *folder) shell(t *testing.T, script string) string {
	if address.MatchString(script) && f.server == "" {
		t.Fatalf("%s\nneeds a server, and none was started", script)
	}
	return run(t, f.dir, "bash", "-e", "-c", prelude+address.ReplaceAllString(script, f.server))
}

// serve starts a server on loopback, whatever address its command names, and returns its first line.
func (f *folder) serve(t, page *testing.T, command string) string {
	f.server = ""
	server := exec.CommandContext(page.Context(), "bash", "-c", "exec "+command+" --listen 127.0.0.1:0")
	server.Dir, server.Stderr = f.dir, page.Output()
	output, err := server.StdoutPipe()
	check(t, err)
	check(t, server.Start())
	page.Cleanup(func() { _ = server.Wait() }) // it has been killed
	line, err := bufio.NewReader(output).ReadString('\n')
	check(t, err)
	_, f.server, _ = strings.Cut(strings.TrimSpace(line), "http://")
	return line
}

// run returns the output of a program, which must succeed.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v\n%s", strings.TrimPrefix(args[len(args)-1], prelude), err, output)
	}
	return string(output)
}
