package prep_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/prep"
)

func TestTerms(t *testing.T) {
	words, chars := prep.TFIDF{Chars: new(0)}, prep.TFIDF{Words: new(0), Chars: new(3)}
	for _, c := range []struct {
		step       prep.TFIDF
		text, want string
	}{
		{words, " Win\t$5! ", "t:!,t:$,t:$ 5,t:5,t:5 !,t:win,t:win $"},
		{words, "ÉTÉ 東京", "t:été,t:été 東,t:京,t:東,t:東 京"},
		{chars, "A!  é", "t~ a,t~ a!,t~ é,t~ é ,t~! ,t~a!,t~a! ,t~é "},
	} {
		if got := names(prepared(t, c.step, texts(c.text))); got != c.want {
			t.Errorf("%q has the terms %q, want %q", c.text, got, c.want)
		}
	}
}

func TestTermWeights(t *testing.T) {
	train := texts("a a b", "b c", "")
	got, _ := prepare(t, prep.TFIDF{Words: new(1), Chars: new(0)}, train, texts("b a z a", "z", ""))
	a, b := (1+math.Ln2)*(1+math.Log(4.0/2)), 1+math.Log(4.0/3)
	expect(t, "a row", row(got, 0), a/math.Hypot(a, b), b/math.Hypot(a, b), 0)
	expect(t, "unseen words", row(got, 1), 0, 0, 0)
	expect(t, "a missing cell", row(got, 2), 0, 0, 0)
}

func TestRareTermsAreDropped(t *testing.T) {
	d := texts("a b c", "a b", "a d d")
	for want, step := range map[string]prep.TFIDF{"t:a,t:b": {MinRows: 2}, "t:a,t:b,t:c": {MaxTerms: 3}} {
		step.Words, step.Chars = new(1), new(0)
		if got := names(prepared(t, step, d)); got != want {
			t.Errorf("the terms are %s, want %s", got, want)
		}
	}
}

func messages(n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	zipf, cells := rand.NewZipf(random, 1.2, 2, 20000), make([]string, n)
	for i := range cells {
		for range 15 {
			cells[i] += fmt.Sprintf("%x ", 977*zipf.Uint64())
		}
	}
	return cells
}

func TestRowOrderDoesNotChangeTheTerms(t *testing.T) {
	d, step := texts(messages(4500)...), prep.TFIDF{Chars: new(2)}
	a, _ := prepare(t, step, d, d.Subset([]int{0, 1}))
	b, _ := prepare(t, step, d.Subset(rand.New(rand.NewPCG(5, 6)).Perm(d.Len())), d.Subset([]int{0, 1}))
	expectSame(t, step, a, b)
}

func FuzzTFIDF(f *testing.F) {
	f.Add("Free £££ entry!!\r\n\xff 東京 e\u0301")
	f.Fuzz(func(t *testing.T, text string) {
		want := 1.0
		if strings.TrimSpace(text) == "" {
			want = 0
		}
		expect(t, "the length", []float64{floats.Norm(row(prepared(t, prep.TFIDF{}, texts(text)), 0), 2)}, want)
	})
}

func BenchmarkTFIDF(b *testing.B) {
	d := texts(messages(20000)...)
	for b.Loop() {
		must(must(prep.TFIDF{}.Fit(b.Context(), d)).Apply(b.Context(), d))
	}
}
