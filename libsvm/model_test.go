package libsvm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/libsvm"
)

const threeClasses = `svm_type c_svc
kernel_type polynomial
degree 2
gamma 0.1
coef0 1e-07
nr_class 3
total_sv 4
rho 0.25 -1 3
label 7 -2 1234567
probA -1 -2 -3
probB 0.5 0 -0.5
nr_sv 2 1 1
SV
1 0 1:1700000000.123 3:0.30000000000000004
0.5 2 2:1
-1.5 4
-2 -4 1:-1
`

func written(t *testing.T, m *libsvm.Model) string {
	t.Helper()
	var text strings.Builder
	if err := m.Write(t.Context(), &text); err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(text.String(), " \n", "\n")
}

// largeModel spans many blocks of reading and of writing, and has numbers of all sizes.
func largeModel(rows int) string {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	fmt.Fprintf(&text, "svm_type nu_svr\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv %d\nrho 0\nprobA 0.1\nSV\n", rows)
	for i := range rows {
		text.WriteString(strconv.Itoa(i + 1))
		for j := range 20 {
			fmt.Fprintf(&text, " %d:%g", j+1, random.NormFloat64()*math.Pow10(-random.IntN(300)))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func TestModelFileKeepsEveryDigit(t *testing.T) {
	for _, text := range []string{
		threeClasses, largeModel(15000), regressor("precomputed", "0:12"), regressor("sigmoid\ngamma 2\ncoef0 0", "0:1 5:2"),
		"svm_type c_svc\nkernel_type linear\nnr_class 1\ntotal_sv 0\nrho\nlabel 4\nnr_sv 0\nSV\n",
		"svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 1\nprob_density_marks -5 -4 -3 -2 -1 1 2 3 4 5\nSV\n1 1:1\n",
	} {
		if got, want := written(t, modelOf(t, text)), strings.ReplaceAll(text, " \n", "\n"); got != want {
			t.Errorf("got\n%.600s\nwant\n%.600s", got, want)
		}
	}
}

func TestModelFileMayBeResavedByAnEditor(t *testing.T) {
	edited := "\ufeff" + strings.NewReplacer("\n", " \r\n\r\n", " ", " \t").Replace(threeClasses)
	if got := written(t, modelOf(t, edited)); got != threeClasses {
		t.Error(got)
	}
}

func TestModelFileCutAnywhereIsRefused(t *testing.T) {
	for n := range len(threeClasses) {
		if _, err := libsvm.ReadModel(t.Context(), strings.NewReader(threeClasses[:n]), "m"); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("cut after %d bytes: %v", n, err)
		}
	}
}

func TestDamageInAModelFileIsNamed(t *testing.T) {
	for _, c := range []struct{ old, damaged, want string }{
		{"svm_type c_svc", "+1 1:0.5", `m, line 1: "+1" is not a keyword`},
		{"c_svc", "svc", `line 1: svm_type is "svc"; it must be one of c_svc,`},
		{"c_svc", "nu_svr", "nr_class is 3, but must be 2"},
		{"gamma 0.1\n", "", "the line gamma is missing"},
		{"gamma 0.1", "gamma -1", "gamma is -1"},
		{"gamma 0.1", "gamma 0.1\ngamma 0.2", "line 5: gamma is given twice"},
		{"nr_class 3\n", "", "rho comes before nr_class"},
		{"nr_class 3", "nr_class 2000000000", "line 8: rho has 3 values"},
		{"rho 0.25", "rho -nan", `line 8: rho holds "-nan", which is not a finite number`},
		{"label 7", "label -2", "one is repeated"},
		{"label 7", "label 7.5", "line 9: label holds 7.5"},
		{"probB 0.5 0 -0.5\n", "", "the line probB is missing"},
		{"nr_sv 2", "nr_sv 3", "nr_sv adds up to 5, but total_sv is 4"},
		{"0.5 2 2:1", "0.5 2:1", `line 15: coefficient 2 of 2 is "2:1"`},
		{"0.5 2 2:1", "0.5 2 3 2:1", `line 15: "3" is not an index:value pair`},
		{"2:1", "2:inf", `line 15: the value "inf" of index 2`},
		{"-1.5 4\n", "", "m has 3 support vectors, but total_sv is 4"},
		{"-1.5 4\n", "-1.5 4\n1 1\n", "m has 5 support vectors"},
		{"gamma 0.1", strings.Repeat("0", 65<<20), "line 4: the row is longer than the limit"},
		{"polynomial", "precomputed", "line 14: under a precomputed kernel"},
	} {
		_, err := libsvm.ReadModel(t.Context(), strings.NewReader(strings.Replace(threeClasses, c.old, c.damaged, 1)), "m")
		if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q for %q: got %v, want %q", c.damaged, c.old, err, c.want)
		}
	}
}

func TestModelWithNaNIsNotWritten(t *testing.T) {
	m := modelOf(t, threeClasses)
	m.Sigmoids[1].Slope = math.NaN()
	if err := m.Write(t.Context(), io.Discard); !errors.Is(err, data.ErrInvalid) {
		t.Error(err)
	}
}

func TestModelFilesHonourCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, reading := libsvm.ReadModel(ctx, strings.NewReader(threeClasses), "m")
	if writing := modelOf(t, threeClasses).Write(ctx, io.Discard); !errors.Is(reading, context.Canceled) || !errors.Is(writing, context.Canceled) {
		t.Error(reading, writing)
	}
}

func FuzzReadModel(f *testing.F) {
	for _, text := range []string{threeClasses, fileText(f, imported+"libsvm.model"), regressor("precomputed", "0:2"), regressor("linear", "0:1")} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := libsvm.ReadModel(t.Context(), strings.NewReader(text), "m")
		if err == nil {
			if once := written(t, m); once != written(t, modelOf(t, once)) {
				t.Errorf("this changes when it is read and written again:\n%s", once)
			}
			if _, err = m.Predict(t.Context(), rowsOf(t, "1 1:1 2:-1")); err == nil {
				_, err = m.PredictProbabilities(t.Context(), rowsOf(t, "1 0:1 3:2"))
			}
		}
		if err != nil && !errors.Is(err, data.ErrInvalid) {
			t.Error(err)
		}
	})
}

func BenchmarkModelFile(b *testing.B) {
	text := largeModel(50000)
	var m *libsvm.Model
	var err error
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			if m, err = libsvm.ReadModel(b.Context(), strings.NewReader(text), "m"); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("write", func(b *testing.B) {
		if m, err = libsvm.ReadModel(b.Context(), strings.NewReader(text), "m"); err != nil {
			b.Fatal(err)
		}
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			if err := m.Write(b.Context(), io.Discard); err != nil {
				b.Fatal(err)
			}
		}
	})
}
