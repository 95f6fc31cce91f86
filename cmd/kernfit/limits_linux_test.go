package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// capped returns a command that runs in dir under a limit of the shell's, such as -d 1000.
func capped(dir, limit string, args ...string) *exec.Cmd {
	command := exec.Command("sh", append([]string{"-c", "ulimit " + limit + ` && exec kernfit "$@"`, "sh"}, args...)...)
	command.Dir, command.Env = dir, append(os.Environ(), "GOMAXPROCS=2", "GOMEMLIMIT=")
	return command
}

// memoryCap is in KiB. Going past it ends the process with Go's own message.
const memoryCap = "-d 700000"

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

// bomb unpacks to head and then 2 GiB of a repeated unit.
func bomb(head, unit string) string {
	return gzipped(head) + strings.Repeat(gzipped(strings.Repeat(unit, 1<<20/len(unit))), 2<<10)
}

// claiming returns a zip whose one entry says that it unpacks to size bytes.
func claiming(name string, size uint64) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: size})
	_ = archive.Close()
	return packed.String()
}

func parquetOf[T any](t *testing.T, row T, count int) string {
	var file bytes.Buffer
	w := parquet.NewGenericWriter[T](&file)
	for range count {
		_, err := w.Write([]T{row})
		must(t, err)
	}
	must(t, w.Close())
	return file.String()
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	const long, wide, large = "longer than the limit of 64 MiB", "more columns than the limit", "too large to hold"
	const npyHeader = "{'descr': '<f8', 'fortran_order': False, 'shape': (9000000000000, 1000000), }\n"
	var classes strings.Builder
	for i := range 2002 {
		fmt.Fprintf(&classes, "%d,c%d\n", i%7, i/2)
	}
	type text struct {
		A string `parquet:"a,dict"`
		B int64
	}
	type list struct {
		A []int32 `parquet:"a,dict"`
	}
	for name, c := range map[string]struct{ command, spec, file, want string }{
		"line":             {"fit", "svc", bomb("a,b\n1,", "1"), long},
		"JSON value":       {"fit", "svc", bomb(`[{"a":"`, "x"), long},
		"columns":          {"fit", "svc", strings.Repeat("1,", 10e6), wide},
		"blank columns":    {"fit", "svc", strings.Repeat("1 ", 20e6), wide},
		"quoted columns":   {"fit", "svc", strings.Repeat(strings.Repeat("1,", 1e6)+"\"\n\",", 20), wide},
		"JSON columns":     {"fit", "svc", "[" + strings.Repeat("1,", 10e6) + "1]", wide},
		"Parquet list":     {"fit", "svc", parquetOf(t, list{make([]int32, 1.1e6)}, 1), wide},
		"index":            {"fit", "svc", "1 2000000000:1\n", "above the limit of 134217728"},
		"packed rows":      {"fit", "svc", bomb("a,b\n", "1,2\n"), large},
		"packed LIBSVM":    {"fit", "svc", bomb("", "1 1:2 3:4\n"), large},
		"packed Parquet":   {"fit", "svc", bomb("PAR1\x15", "x"), large},
		"Parquet repeats":  {"fit", "svc", parquetOf(t, text{A: strings.Repeat("x", 1<<15)}, 1<<15), large},
		"npy shape":        {"fit", "svc", fmt.Sprintf("\x93NUMPY\x01\x00%c\x00%s", len(npyHeader), npyHeader), "ends before"},
		"workbook":         {"fit", "svc", claiming("xl/worksheets/sheet1.xml", 5<<30), "limit of 4 GiB"},
		"workbook's parts": {"fit", "svc", claiming("xl/styles.xml", 1<<30), large},
		"classes":          {"fit", "svc", "x,y\n" + classes.String(), "at most 1000 classes"},
		"spec depth":       {"fit", strings.Repeat("ovr(", 20_000), "", "deep"},
		"search":           {"fit", "svc(kernel=" + strings.Repeat("{rbf,linear}+", 60) + "rbf)", "", "candidates"},
		"model array":      {"inspect", "", claiming("bias.npy", 1<<40), "too tightly packed"},
		"model manifest":   {"inspect", "", claiming("manifest.json", 1<<30), "too tightly packed"},
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "input"), []byte(c.file), 0o666))
		args := []string{c.command, "input"}
		if c.spec != "" {
			args = append(args, "-m", c.spec)
		}
		command := capped(dir, memoryCap, args...)
		if message, err := command.CombinedOutput(); command.ProcessState.ExitCode() != 2 || !strings.Contains(string(message), c.want) {
			t.Errorf("%s: got %v and %.300s, want %s", name, err, message, c.want)
		}
	}
}

func TestTheHighestIndexCostsNoMemory(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "rows"), []byte(strings.Repeat("0 1:1 134217728:1\n1 2:1 134217727:3\n", 3)), 0o666))
	for _, line := range []string{
		"fit rows -m svc -o m.kf", "export m.kf -o m.model",
		"svm-train -t 0 rows linear.model", "svm-predict rows linear.model linear.out", "import linear.model -o linear.kf",
		"svm-scale -l 0 -s rows.range rows", "import linear.model --range rows.range -o scaled.kf", "predict scaled.kf rows",
	} {
		command := capped(dir, "-d 3000000", strings.Fields(line)...)
		if message, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %.300s", line, err, message)
		}
		if kib := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; kib > 400<<10 {
			t.Errorf("%s took %d MiB", line, kib>>10)
		}
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "linear.out")); string(got) != strings.Repeat("0\n1\n", 3) {
		t.Errorf("svm-predict wrote %q", got)
	}
}

func TestTheDefaultBudgetFollowsTheMemoryThatTheProcessMayUse(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "rows"), []byte(strings.Join(sensorRows(15_000), "")), 0o666))
	message, _ := capped(dir, memoryCap, "fit", "rows", "-m", "gp(exact=true)").CombinedOutput()
	if !strings.Contains(string(message), "the budget is 388 MB") {
		t.Errorf("got %.300s", message)
	}
}
