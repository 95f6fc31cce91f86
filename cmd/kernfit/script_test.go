package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the files in testdata, which have these commands beside testscript's own:
//
//	status N PROGRAM ARGS…            runs a program, which must exit with N
//	json KEY.KEY… VALUE [TOLERANCE]   checks the object on standard output; KEY may be an index, or # for a length
//	column FILE NAME FILE NAME [TOL]  compares a column of one CSV file with that of another
func TestScripts(t *testing.T) {
	root, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", filepath.Join(root, "examples"))
			env.Setenv("CASES", filepath.Join(root, "testdata", "cases"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": checkStatus, "json": checkJSON, "column": checkColumn},
	})
}

func checkStatus(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

func checkJSON(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(args[0], ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			value = len(parent)
			if k, err := strconv.Atoi(key); err == nil {
				value = parent[k]
			}
		}
	}
	text, err := json.Marshal(value)
	ts.Check(err)
	compare(ts, args[0], strings.Trim(string(text), `"`), args[1], args[2:])
}

func checkColumn(ts *testscript.TestScript, _ bool, args []string) {
	got, want := readColumn(ts, args[0], args[1]), readColumn(ts, args[2], args[3])
	if len(got) != len(want) {
		ts.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range got {
		compare(ts, "row "+strconv.Itoa(i+1), got[i], want[i], args[4:])
	}
}

func readColumn(ts *testscript.TestScript, file, name string) (cells []string) {
	rows, err := csv.NewReader(strings.NewReader(ts.ReadFile(file))).ReadAll()
	ts.Check(err)
	j := slices.Index(rows[0], name)
	if j < 0 {
		ts.Fatalf("%s has no column %s", file, name)
	}
	for _, row := range rows[1:] {
		cells = append(cells, row[j])
	}
	return cells
}

// compare wants the same text or, given a tolerance, numbers within it.
func compare(ts *testscript.TestScript, place, got, want string, tolerance []string) {
	parse := func(text string) float64 {
		x, err := strconv.ParseFloat(text, 64)
		ts.Check(err)
		return x
	}
	same := got == want
	if len(tolerance) > 0 {
		same = math.Abs(parse(got)-parse(want)) <= parse(tolerance[0])
	}
	if !same {
		ts.Fatalf("%s is %s, want %s", place, got, want)
	}
}
