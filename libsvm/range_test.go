package libsvm_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/libsvm"
)

func rangeOf(t *testing.T, text string) *libsvm.Range {
	t.Helper()
	r, err := libsvm.ReadRange(strings.NewReader(text), "range")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func rangeText(t *testing.T, r *libsvm.Range) string {
	t.Helper()
	var text strings.Builder
	if err := r.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestMeasuringCountsAnAbsentFeatureAsZero(t *testing.T) {
	for _, far := range []string{"", " 900:0"} { // dense rows, and sparse
		features := libsvm.MeasureFeatures(rowsOf(t, "1 1:5 2:3 3:-2 4:1700000000.001\n1 2:3 3:-4 4:1700000000.002"+far))
		got := rangeText(t, &libsvm.Range{To: libsvm.Interval{Min: -1, Max: 1}, Features: features})
		if want := "x\n-1 1\n1 0 5\n3 -4 -2\n4 1700000000.001 1700000000.002\n"; got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestScale(t *testing.T) {
	for _, c := range []struct{ name, scaling, row, want string }{
		{"absent features are 0 first", "x\n-1 1\n1 0 4\n2 -2 2\n5 1 3\n", "1 2:1", "1 1:-1 2:0.5 5:-2"},
		{"unknown features are dropped", "x\n0 1\n2 0 4\n", "1 1:7 2:1 3:7", "1 2:0.25"},
		{"nothing is clipped", "x\n0 1\n1 0 4\n", "1 1:8", "1 1:2"},
		{"the ends are exact", "x\n0.1 0.7\n1 0.1 0.4\n2 0.1 0.4\n", "1 1:0.1 2:0.4", "1 1:0.1 2:0.7"},
		{"targets", "y\n0 1\n10 20\nx\n0 1\n", "15 1:1", "0.5"},
		{"index 0 in the rows only", "x\n0 1\n1 0 4\n", "1 0:9 1:1", "1 1:0.25"},
		{"index 0 in the range only", "x\n-1 1\n0 0 4\n1 0 4\n", "1 1:1", "1 0:-1 1:-0.5"},
	} {
		scaled, err := rangeOf(t, c.scaling).Scale(rowsOf(t, c.row))
		if err != nil {
			t.Fatal(c.name, err)
		}
		var got strings.Builder
		if err := libsvm.WriteText(t.Context(), &got, scaled); err != nil || got.String() != c.want+" \n" {
			t.Errorf("%s: got %q, %v, want %q", c.name, got.String(), err, c.want)
		}
	}
}

func TestScalingToInfinityIsRefused(t *testing.T) {
	for _, scaling := range []string{"x\n0 1\n1 0 1e-300\n", "y\n0 1\n5 5\nx\n0 1\n"} {
		if _, err := rangeOf(t, scaling).Scale(rowsOf(t, "1 1:1e300")); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "line 1") {
			t.Errorf("%q: %v", scaling, err)
		}
	}
}

func TestDamageInARangeFileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "r ends before",
		"y\n0 1\n2 3\n":            "r ends before",
		"svm_type c_svc\n":         "r, line 1: a range file has the letter x",
		"x\n1 1\n":                 "the first must be below the second",
		"x\n0 1\n1 0\n":            "line 3: the interval has 1 values",
		"x\n0 1\n1 0 12":           "line 3: the last line has no line end",
		"x\n0 1\n1 0 nan\n":        `line 3: the interval holds "nan"`,
		"x\n0 1\n-1 0 1\n":         "line 3: the index holds -1",
		"x\n0 1\n1 2 1\n":          "feature 1 runs from 2 to 1",
		"x\n0 1\n2 0 1\n2 0 1\n":   "feature 2 is repeated",
		"x\n0 1\n1 -1e308 1e308\n": "cannot be scaled",
	} {
		if _, err := libsvm.ReadRange(strings.NewReader(text), "r"); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzReadRange(f *testing.F) {
	f.Add(fileText(f, imported+"scale.range"))
	f.Add("y\n0 1\n-3 1e22\nx\n0 1\n0 1 2\n")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := libsvm.ReadRange(strings.NewReader(text), "r")
		if err == nil {
			if again := rangeOf(t, rangeText(t, r)); !reflect.DeepEqual(again, r) {
				t.Errorf("wrote %v, but read %v", r, again)
			}
			_, err = r.Scale(rowsOf(t, "1 1:2 3:-4"))
		}
		if err != nil && !errors.Is(err, data.ErrInvalid) {
			t.Error(err)
		}
	})
}
