//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// sensorRows returns lines of two readings, without a header.
func sensorRows(n int) []string {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf("%.3f,%.3f\n", random.NormFloat64(), random.NormFloat64())
	}
	return rows
}

func streamOutput(t *testing.T, rows []string, args ...string) string {
	command := exec.Command("kernfit", append([]string{"stream"}, args...)...)
	command.Stdin = strings.NewReader(strings.Join(rows, ""))
	output, err := command.Output()
	must(t, err)
	return string(output)
}

func TestAStreamAnswersEachRowAtOnceAndGoesOnAfterSIGTERM(t *testing.T) {
	rows, state := sensorRows(1500), filepath.Join(t.TempDir(), "state.kf")
	command := exec.Command("kernfit", "stream", "--state", state, "--save-every", "1h")
	input, err := command.StdinPipe()
	must(t, err)
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	got, answers := "", bufio.NewReader(output)
	for i, row := range rows[:300] {
		_, err := io.WriteString(input, row)
		for must(t, err); strings.Count(got, "\n") < i+2; {
			line, err := answers.ReadString('\n')
			must(t, err)
			got += line
		}
	}
	must(t, command.Process.Signal(syscall.SIGTERM))
	if err := command.Wait(); command.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v, want exit status 130", err)
	}
	_, rest, _ := strings.Cut(streamOutput(t, rows[300:], "--state", state), "\n")
	if got+rest != streamOutput(t, rows) {
		t.Error("the output differs from that of one run")
	}
}

// A batch of LIBSVM rows is as wide as its highest index, which here keeps rising.
func TestSparseRowsGiveTheSameOutputHoweverTheyAreCut(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]string, 1200)
	for i := range rows {
		rows[i] = fmt.Sprintf("%d 1:%.3f %d:%.3f\n", random.IntN(2), random.NormFloat64(), 2+random.IntN(i+1), random.Float64())
	}
	for _, spec := range []string{"alarm", "norma", "standardize | perceptron(kernel=linear)"} {
		args, got := []string{"-m", spec, "--state", filepath.Join(t.TempDir(), "state.kf")}, ""
		for _, part := range [][]string{rows[:5], rows[5:100], rows[100:1001], rows[1001:]} {
			_, answers, _ := strings.Cut(streamOutput(t, part, args...), "\n")
			got += answers
		}
		if _, want, _ := strings.Cut(streamOutput(t, rows, "-m", spec), "\n"); got != want {
			t.Errorf("%s: the output differs from that of one run", spec)
		}
	}
}

// The stream saves all the time, so most kills land in the middle of a save.
func TestAKilledStreamLeavesAWholeState(t *testing.T) {
	text, state := strings.Join(sensorRows(20), ""), filepath.Join(t.TempDir(), "state.kf")
	for round := range 15 {
		before, _ := os.Stat(state)
		command := exec.Command("kernfit", "stream", "--state", state, "--save-every", "1us")
		input, err := command.StdinPipe()
		must(t, err)
		must(t, command.Start())
		for stop := (time.Time{}); stop.IsZero() || time.Now().Before(stop); time.Sleep(100 * time.Microsecond) {
			_, err := io.WriteString(input, text)
			must(t, err)
			if now, err := os.Stat(state); stop.IsZero() && err == nil && !os.SameFile(before, now) {
				stop = time.Now().Add(time.Duration(round) * time.Millisecond)
			}
		}
		must(t, command.Process.Kill())
		_ = command.Wait()
		if message, err := exec.Command("kernfit", "inspect", state).CombinedOutput(); err != nil {
			t.Fatalf("round %d: %v: %s", round, err, message)
		}
	}
}
