package dropin_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/internal/dropin"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	commands := map[string]func(){}
	for _, name := range []string{"svm-train", "svm-predict", "svm-scale"} {
		commands[name] = func() { os.Exit(dropin.Run(context.Background(), name, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
	}
	testscript.Main(m, commands)
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"near": near, "generate": generate},
	})
}

// near is the command "near TOLERANCE GOT WANT". It compares two files word by
// word: numbers within the tolerance, relative from 1 up, and "_" with anything.
func near(ts *testscript.TestScript, _ bool, args []string) {
	tolerance, err := strconv.ParseFloat(args[0], 64)
	ts.Check(err)
	words := func(file string) []string {
		return strings.Fields(strings.NewReplacer(",", " ", "\n", " ; ").Replace(ts.ReadFile(file)))
	}
	got, want := words(args[1]), words(args[2])
	same := len(got) == len(want)
	for k := 0; same && k < len(got); k++ {
		x, xErr := strconv.ParseFloat(got[k], 64)
		y, yErr := strconv.ParseFloat(want[k], 64)
		same = got[k] == want[k] || want[k] == "_" || (xErr == nil && yErr == nil && math.Abs(x-y) <= tolerance*max(1, math.Abs(y)))
	}
	if !same {
		ts.Fatalf("got\n%swant\n%s", ts.ReadFile(args[1]), ts.ReadFile(args[2]))
	}
}

// generate writes 90 rows of three overlapping classes as "classes", the same
// inputs with a smooth target as "curve", and their linear kernel as "gram".
func generate(ts *testscript.TestScript, _ bool, _ []string) {
	random := rand.New(rand.NewPCG(3, 4))
	var classes, curve, gram strings.Builder
	points, labels := make([][2]float64, 90), []int{7, 2, 5}
	for i := range points {
		draw := func(centre int) float64 { return math.Round(1000*(float64(centre)+2*random.Float64())) / 1000 }
		points[i] = [2]float64{draw(i % 3 / 2), draw(i % 3 % 2)}
	}
	for i, x := range points {
		fmt.Fprintf(&classes, "%d 1:%g 2:%g\n", labels[i%3], x[0], x[1])
		fmt.Fprintf(&curve, "%.3f 1:%g 2:%g\n", 10*math.Sin(x[0])+x[1]+random.Float64(), x[0], x[1])
		fmt.Fprintf(&gram, "%d 0:%d", labels[i%3], i+1)
		for j, y := range points {
			fmt.Fprintf(&gram, " %d:%.6f", j+1, x[0]*y[0]+x[1]*y[1])
		}
		gram.WriteByte('\n')
	}
	for name, text := range map[string]string{"classes": classes.String(), "curve": curve.String(), "gram": gram.String()} {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o666))
	}
}

func TestExitStatus(t *testing.T) {
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	output := filepath.Join(t.TempDir(), "model")
	for _, c := range []struct {
		ctx  context.Context
		rows string
		want int
	}{{stopped, "1 1:1\n2 1:2\n", 130}, {t.Context(), "1 1:x\n", 1}, {t.Context(), "1 1:1\n2 1:2\n", 0}} {
		status := dropin.Run(c.ctx, "svm-train", []string{"-", output}, strings.NewReader(c.rows), io.Discard, io.Discard)
		if _, err := os.Stat(output); status != c.want || (err == nil) != (c.want == 0) {
			t.Errorf("%q: status %d, want %d; model: %v", c.rows, status, c.want, err)
		}
	}
}

func ExampleRun() {
	rows := strings.NewReader("1 1:10\n-1 1:20\n")
	dropin.Run(context.Background(), "svm-train", []string{"-q", "-v", "2", "-"}, rows, os.Stdout, os.Stderr)
	// Output: Cross Validation Accuracy = 0%
}
