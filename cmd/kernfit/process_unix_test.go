//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// manyRows is far more than a pipe or one batch of input holds.
var manyRows = "area_m2,km_to_centre,floor,rent\n" + strings.Repeat("59.0000000,11.4000000,1.0000000,550.000000\n", 500_000)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fittedModel(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "flats.kf")
	must(t, exec.Command("kernfit", "fit", repository+"/examples/flats.test.csv", "-m", "svr(kernel=linear)", "-o", path).Run())
	return path
}

func TestAnInterruptWhileWaitingForInputDamagesNoFile(t *testing.T) {
	for _, args := range [][]string{{"fit", "-"}, {"cv", "-"}, {"predict", fittedModel(t), "-"}} {
		dir := t.TempDir()
		output := filepath.Join(dir, "output")
		must(t, os.WriteFile(output, []byte("old"), 0o666))
		command := exec.Command("kernfit", append(args, "-o", output, "--force")...)
		input, err := command.StdinPipe()
		must(t, err)
		must(t, command.Start())
		_, err = io.WriteString(input, manyRows)
		must(t, err)
		must(t, command.Process.Signal(os.Interrupt))
		if err := command.Wait(); command.ProcessState.ExitCode() != 130 {
			t.Errorf("%s: got %v, want exit status 130", args[0], err)
		}
		files, _ := os.ReadDir(dir)
		if content, _ := os.ReadFile(output); string(content) != "old" || len(files) != 1 {
			t.Errorf("%s left %d files, and the output holds %.20q", args[0], len(files), content)
		}
	}
}

func TestAClosedPipeIsQuiet(t *testing.T) {
	command := exec.Command("kernfit", "predict", fittedModel(t), "-")
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(manyRows), &stderr
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	header := make([]byte, len("prediction\n"))
	_, err = io.ReadFull(output, header)
	must(t, err)
	must(t, output.Close())
	if err := command.Wait(); string(header) != "prediction\n" || stderr.Len() > 0 {
		t.Errorf("got %q, %v and the message %q", header, err, &stderr)
	}
}

func TestPredictWritesEveryBatchUnderOneHeader(t *testing.T) {
	command := exec.Command("kernfit", "predict", fittedModel(t), "-")
	command.Stdin = strings.NewReader(manyRows)
	output, err := command.Output()
	must(t, err)
	lines, headers := bytes.Count(output, []byte("\n")), bytes.Count(output, []byte("prediction"))
	if lines != strings.Count(manyRows, "\n") || headers != 1 {
		t.Errorf("got %d lines and %d headers", lines, headers)
	}
}
