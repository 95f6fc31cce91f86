// These tests run a real Temporal server and separate workers, which the script
// "local" starts. They are skipped where temporal is not on the PATH.

//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/kernfit/kernfit/internal/cli"
	"github.com/kernfit/kernfit/internal/s3test"
)

const (
	repository = "../.."
	apiKey     = "not-a-real-api-key"
	// patience only ends a test that hangs.
	patience = 5 * time.Minute
)

func TestMain(m *testing.M) {
	testscript.Main(isolated{m}, map[string]func(){"kernfit-cluster": main, "kernfit": cli.Main})
}

// isolated runs the tests with none of the user's own settings for Temporal or AWS.
type isolated struct{ *testing.M }

func (m isolated) Run() int {
	s3test.Isolate()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TEMPORAL_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("TEMPORAL_CONFIG_FILE", os.DevNull)
	_ = os.Setenv("TEMPORAL_API_KEY", apiKey)
	_ = os.Setenv("TEMPORAL_TLS", "false")
	return m.M.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// A local is a running cluster, with the folder of its database and logs.
type local struct {
	address, folder string
	temporal        client.Client
}

func startCluster(t *testing.T, workers int, flags ...string) *local {
	if _, err := exec.LookPath("temporal"); err != nil {
		t.Skip("temporal is not on the PATH; docs/cluster.md says how to install it")
	}
	t.Parallel()
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	c := &local{address: free.Addr().String(), folder: t.TempDir()}
	_ = free.Close()
	script := exec.Command("./local", append([]string{c.folder, strconv.Itoa(workers), "--threads=1", "--cache=" + t.TempDir()}, flags...)...)
	script.Env = append(os.Environ(), "PORT="+strings.TrimPrefix(c.address, "127.0.0.1:"))
	p := launch(t, script)
	t.Cleanup(func() {
		_ = script.Process.Signal(syscall.SIGTERM)
		<-p.ended
		if t.Failed() {
			t.Log(c.read("*.log"))
		}
	})
	p.await(t, "ready")
	c.temporal = must(client.Dial(client.Options{HostPort: c.address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}))
	t.Cleanup(c.temporal.Close)
	return c
}

// read joins the cluster's files that match a pattern.
func (c *local) read(pattern string) (text string) {
	for _, path := range must(filepath.Glob(filepath.Join(c.folder, pattern))) {
		content, _ := os.ReadFile(path)
		text += string(content)
	}
	return text
}

func (c *local) signal(t *testing.T, name string, signal syscall.Signal) {
	if err := syscall.Kill(must(strconv.Atoi(strings.TrimSpace(c.read(name+".pid")))), signal); err != nil {
		t.Fatal(err)
	}
}

// on returns the flags that send a command to the cluster.
func (c *local) on(store string) string {
	return " --cluster " + c.address + " --store '" + store + "'"
}

// A text is what a process has printed so far.
type text struct {
	mutex sync.Mutex
	bytes bytes.Buffer
}

func (x *text) Write(p []byte) (int, error) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	return x.bytes.Write(p)
}

func (x *text) String() string {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	return x.bytes.String()
}

type process struct {
	*exec.Cmd
	stdout, stderr text
	ended          chan struct{}
}

func launch(t *testing.T, command *exec.Cmd) *process {
	p := &process{Cmd: command, ended: make(chan struct{})}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() { _ = p.Process.Kill() })
	return p
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// await returns once the process has printed a text.
func (p *process) await(t *testing.T, want string) {
	t.Helper()
	printed := func() bool { return strings.Contains(p.stdout.String()+p.stderr.String(), want) }
	eventually(t, "it prints "+want, func() bool { return !p.running() || printed() })
	if !printed() {
		t.Fatalf("%s ended without printing %q:\n%s", p, want, &p.stderr)
	}
}

// finish checks the exit status and a part of standard error, and returns standard output.
func (p *process) finish(t *testing.T, status int, message string) string {
	t.Helper()
	eventually(t, p.String()+" ends", func() bool { return !p.running() })
	if got := p.ProcessState.ExitCode(); got != status || !strings.Contains(p.stderr.String(), message) {
		t.Fatalf("%s\nended with status %d, want %d and %q:\n%s", p, got, status, message, &p.stderr)
	}
	return p.stdout.String()
}

// A desk is a folder in which a test runs commands. It has the examples as ex/.
type desk struct {
	*testing.T
	folder string
}

func newDesk(t *testing.T) desk {
	d := desk{t, t.TempDir()}
	if err := os.Symlink(must(filepath.Abs(repository+"/examples")), d.path("ex")); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d desk) path(name string) string { return filepath.Join(d.folder, name) }
func (d desk) read(name string) string { return string(must(os.ReadFile(d.path(name)))) }

func (d desk) write(name, content string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(d.path(name)), 0o777), os.WriteFile(d.path(name), []byte(content), 0o666)); err != nil {
		d.Fatal(err)
	}
}

// start runs one command, which replaces the shell and so gets its signals.
func (d desk) start(line string) *process {
	shell := exec.Command("bash", "-c", "exec "+line)
	shell.Dir = d.folder
	return launch(d.T, shell)
}

func (d desk) run(line string) string {
	d.Helper()
	return d.start(line).finish(d.T, 0, "")
}

func (d desk) fails(status int, line, message string) {
	d.Helper()
	d.start(line).finish(d.T, status, message)
}

func (d desk) same(got, want string) {
	d.Helper()
	if d.read(got) != d.read(want) || d.read(got) == "" {
		d.Errorf("%s differs from %s, or is empty", got, want)
	}
}

func (d desk) emptyStore() {
	d.Helper()
	if left := must(os.ReadDir(d.path("store"))); len(left) > 0 {
		d.Errorf("the store still has %v", left)
	}
}

// shards writes a folder of files, whose rows have two inputs, a smooth function of them, and a class with a wide margin.
func (d desk) shards(folder string, files, rows int) {
	random := rand.New(rand.NewPCG(1, 2))
	for k := range files {
		var content strings.Builder
		content.WriteString("a,b,value,class\n")
		for i := range rows {
			a, b := random.Float64()+float64(2*(i%2)), 3*random.Float64()
			fmt.Fprintf(&content, "%.4f,%.4f,%.4f,%s\n", a, b, math.Sin(a*b)+0.1*random.NormFloat64(), []string{"low", "high"}[i%2])
		}
		d.write(fmt.Sprintf("%s/%04d.csv", folder, k), content.String())
	}
}
