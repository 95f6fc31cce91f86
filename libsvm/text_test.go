package libsvm_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/libsvm"
)

func ExampleReadText() {
	d, err := libsvm.ReadText(context.Background(), strings.NewReader("+1 1:0.5 3:2\n-1 2:1 # a note\n"), "example")
	if err != nil {
		panic(err)
	}
	fmt.Println(d.Len(), d.X.Width(), d.X.Row(0).At(2), d.Target.Values)
	// Output: 2 3 2 [1 -1]
}

func readString(t testing.TB, text string) (*data.Set, error) {
	return libsvm.ReadText(t.Context(), strings.NewReader(text), "rows")
}

func TestEveryDialectGivesTheSameRows(t *testing.T) {
	const folder = "../testdata/cases/text-dialects/"
	content := func(path string) string {
		b, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(b)
	}
	want, _ := csv.NewReader(strings.NewReader(content(folder + "expected.csv"))).ReadAll()
	refusals := map[string]string{"bad-repeated-index.libsvm": "is repeated", "bad-value.libsvm": "is not a finite number"}
	paths, _ := filepath.Glob(folder + "*.libsvm")
	if len(paths) != 14 {
		t.Fatalf("found %d files", len(paths))
	}
	for _, path := range paths {
		name := filepath.Base(path)
		d, err := libsvm.ReadText(t.Context(), strings.NewReader(content(path)), name)
		if reason, bad := refusals[name]; bad {
			if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), name+", line 5") || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v", name, err)
			}
			continue
		}
		if err != nil || d.Len() != 12 || d.X.Width() != 4 {
			t.Fatalf("%s: %v, %v", name, d, err)
		}
		for i, record := range want[1:] {
			for j, got := range append(slices.Clone(d.X.Row(i).Dense(make([]float64, 4))), d.Target.Values[i]) {
				if x, _ := strconv.ParseFloat(record[j], 64); got != x {
					t.Errorf("%s, column %d: got %v, want %v", d.Place(i), j+1, got, x)
				}
			}
		}
	}
}

func TestBadRowsAreRefusedWithLineAndCause(t *testing.T) {
	for row, cause := range map[string]string{
		"1 1:nan":                  `the value "nan" of index 1`,
		"1 1:-inf":                 "not a finite number",
		"1 1:1e999":                "not a finite number",
		"1 1:0,5":                  `"0,5"`,
		"1 1:":                     "not a finite number",
		"nan 1:1":                  "the label",
		"1,2 1:1":                  `the label "1,2"`,
		"1 -3:1":                   "not a whole number",
		"1 0.5":                    "not an index:value pair",
		"1 99999999999999999999:1": "above the limit",
		"1 2:1 1:1 2:1":            "index 2 is repeated",
		"1 1:1\r2 1:1":             "carriage return",
	} {
		_, err := readString(t, "1 1:1\n\n"+row+"\n")
		if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "rows, line 3") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v", row, err)
		}
	}
}

func TestStorageAndNumberingFollowTheText(t *testing.T) {
	for text, want := range map[string]string{
		"1 1:1 2:2\n2 2:3":   "2×2 false from-one",
		"1 0:1 1:2\n2 1:3":   "2×2 false from-zero",
		"1 1:1\n2 1000000:3": "2×1000000 true from-one",
		"1\n2":               "2×0 false from-one",
		"# nothing":          "0×0 false from-one",
	} {
		d, err := readString(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%d×%d %v %s", d.Len(), d.X.Width(), d.X.IsSparse(), d.Numbering); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestARowWithoutALabelHasAMissingTarget(t *testing.T) {
	if d, err := readString(t, "1:5 2:6"); err != nil || !d.Target.Missing(0) || d.X.Row(0).At(0) != 5 {
		t.Errorf("got %v, %v", d, err)
	}
}

// randomText has rows of ten 16-digit values, in columns up to width.
func randomText(rows, width int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text []byte
	for i := range rows {
		text = strconv.AppendInt(text, int64(i), 10)
		for k := range 10 {
			text = fmt.Appendf(text, " %d:%.16g", 1+k*width/10+random.IntN(width/10), random.NormFloat64())
		}
		text = append(text, '\n')
	}
	return string(text)
}

func TestBatchesMeanWhatTheWholeTextDoes(t *testing.T) {
	for _, width := range []int{10, 1000} {
		text := randomText(25_000, width) + "7 0:1 5:2\n"
		whole, err := readString(t, text)
		if err != nil {
			t.Fatal(err)
		}
		r, row, batches := libsvm.NewTextReader(strings.NewReader(text), "rows"), 0, 0
		for ; ; batches++ {
			batch, err := r.Next(t.Context())
			if errors.Is(err, io.EOF) {
				break
			}
			if batch, err = whole.Schema().Align(batch); err != nil {
				t.Fatal(err)
			}
			for i := range batch.Len() {
				if batch.X.Row(i).SquaredDistance(whole.X.Row(row)) != 0 || batch.Lines[i] != row+1 || batch.Target.Values[i] != whole.Target.Values[row] {
					t.Fatalf("%s differs from row %d of the whole", batch.Place(i), row+1)
				}
				row++
			}
		}
		if batches < 2 || row != whole.Len() {
			t.Errorf("got %d of %d rows in %d batches", row, whole.Len(), batches)
		}
	}
}

func TestReadTextStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := libsvm.ReadText(ctx, strings.NewReader("1 1:1"), "rows"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzReadText(f *testing.F) {
	f.Add("\ufeff+1 qid:3 2:1e-3 0:.5 # 9:9\r\n\n-1\n3:1")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := readString(t, text)
		if err != nil {
			if !errors.Is(err, data.ErrInvalid) {
				t.Fatal(err)
			}
			return
		}
		if err := errors.Join(d.Check(), d.CheckFinite()); err != nil || slices.ContainsFunc(d.Target.Values, func(y float64) bool { return math.IsInf(y, 0) }) {
			t.Fatalf("accepted %v: %v", d, err)
		}
	})
}

func BenchmarkReadText(b *testing.B) {
	text := randomText(100_000, 10)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := readString(b, text); err != nil {
			b.Fatal(err)
		}
	}
}
