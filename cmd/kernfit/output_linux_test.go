package main

import (
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// writers has each command that writes a file, which is its last argument, in an order in which they can run.
var writers = []string{
	"fit rows.csv -m standardize|svr -o m.kf",
	"predict m.kf rows.csv -o predicted.csv",
	"cv rows.csv -m ridge -o held-out.csv",
	"fit rows.csv -m gp -o gp.kf",
	"sample gp.kf -o drawn.csv",
	"report m.kf rows.csv -o page.html",
	"check-kernel linear -o kernel.svg",
	"export m.kf -o m.onnx",
	"export m.kf -o m.model",
	"import m.model -o imported.kf",
	"reduce m.kf --terms 5 -o small.kf",
	"stream rows.csv --state state.kf",
	"svm-train rows.libsvm rows.model",
	"svm-predict rows.libsvm rows.model predicted.txt",
}

// written returns a folder in which all the writers have run.
func written(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "rows.csv"), []byte("x,y\n"+strings.Join(sensorRows(30), "")), 0o666))
	must(t, os.WriteFile(filepath.Join(dir, "rows.libsvm"), []byte("0 1:1\n1 1:2\n"), 0o666))
	for _, line := range append(writers, scaler) {
		if message, err := capped(dir, "-c 0", strings.Fields(line)...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", line, err, message)
		}
	}
	return dir
}

const scaler = "svm-scale -s rows.range rows.libsvm"

func contents(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func TestNoFailureOrSlipDamagesAFile(t *testing.T) {
	dir := written(t)
	before := contents(t, dir)
	fails := func(command *exec.Cmd, want string) {
		t.Helper()
		var message strings.Builder
		command.Stderr = &message
		if err := command.Run(); err == nil || !strings.Contains(message.String(), want) || !maps.Equal(contents(t, dir), before) {
			t.Fatalf("%v: got %v and %q, want %q and no change", command.Args[4:], err, &message, want)
		}
	}
	for _, line := range append(writers, scaler) {
		fails(capped(dir, "-f 0", strings.Fields(line)...), "file too large")
	}
	for _, line := range []string{
		"fit rows.csv -m svr -o rows.libsvm", "fit rows.csv -m svr -o predicted.csv", "reduce m.kf -o rows.csv", "import m.model -o rows.csv",
		"predict m.kf rows.csv -o gp.kf", "predict m.kf held-out.csv -o rows.csv", "sample gp.kf -o rows.csv", "cv rows.csv -o rows.libsvm",
		"export m.kf --format libsvm -o rows.libsvm", "export m.kf --format onnx -o gp.kf", "export m.kf -o m.model --range rows.csv", "predict m.kf rows.csv -o new.xlsx",
	} {
		fails(capped(dir, "-c 0", strings.Fields(line)...), "give --force")
	}
	for _, line := range []string{"svm-train m.model rows.libsvm", "svm-predict rows.libsvm rows.model m.model", "svm-scale -s rows.libsvm m.model", "svm-train rows.libsvm rows.csv"} {
		fails(capped(dir, "-c 0", strings.Fields(line)...), "would replace the rows")
	}
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	must(t, err)
	for _, line := range []string{"predict m.kf rows.csv", "inspect m.kf", "sample gp.kf", "stream rows.csv", "svm-scale rows.libsvm", "fit rows.csv -m svr -o /dev/full"} {
		command := capped(dir, "-c 0", strings.Fields(line)...)
		command.Stdout = full
		fails(command, "no space left")
	}
	must(t, full.Close())
	for _, line := range append(writers, "export m.kf --format onnx -o plain", "export m.kf --format onnx -o plain", "fit rows.csv -m svr -o plain --force", "fit rows.csv -m svr -o plain") {
		if message, err := capped(dir, "-c 0", strings.Fields(line)...).CombinedOutput(); err != nil {
			t.Errorf("%s may not replace its earlier output: %s", line, message)
		}
	}
}

func TestAKillInTheMiddleOfAWriteLeavesNoTrace(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGHUP} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "out.csv"), []byte("prediction\n1\n"), 0o666))
		before, command := contents(t, dir), capped(dir, "-c 0", "predict", fittedModel(t), "-", "-o", "out.csv")
		input, err := command.StdinPipe()
		must(t, err)
		must(t, command.Start())
		_, err = io.WriteString(input, manyRows)
		must(t, err)
		must(t, command.Process.Signal(signal))
		if err := command.Wait(); err == nil || !maps.Equal(contents(t, dir), before) {
			t.Errorf("%v: got %v, and the files %.40q", signal, err, contents(t, dir))
		}
	}
}

func TestAStreamWhoseOutputIsClosedSavesItsState(t *testing.T) {
	dir := t.TempDir()
	command := capped(dir, "-c 0", "stream", "--state", "state.kf")
	command.Stdin = strings.NewReader(strings.Join(sensorRows(10), ""))
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, output.Close())
	if err := command.Run(); err == nil || contents(t, dir)["state.kf"] == "" {
		t.Errorf("got %v, and %d files", err, len(contents(t, dir)))
	}
}
