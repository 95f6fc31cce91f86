package qp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A trial is a random program over random rows.
type trial struct {
	Problem
	set    *data.Set
	kernel kernel.Kernel
}

// newTrial has perRow variables for each row, with bounds on either side of 0, and the given number of sums.
func newTrial(seed uint64, k kernel.Kernel, n, width, perRow, sums int) trial {
	random := rand.New(rand.NewPCG(seed, 7))
	rows := make([][]float64, n)
	p := Problem{Split: n * perRow / 2, Sums: []float64{1.5, -2}[:sums], Tolerance: func([2]float64) float64 { return 1e-3 }}
	for i := range rows {
		for range width {
			rows[i] = append(rows[i], random.NormFloat64())
		}
		p.Rows = append(p.Rows, int32(n-1-i))
	}
	for v := range n * perRow {
		sign, bound := float64(2*random.IntN(2)-1), 0.2+random.Float64()
		p.Target = append(p.Target, sign+rows[p.Rows[v%n]][0])
		p.Lower, p.Upper = append(p.Lower, min(0, sign*bound)), append(p.Upper, max(0, sign*bound))
	}
	d, _ := data.FromRows(rows)
	return trial{p, d, k}
}

func (c trial) solve(t *testing.T) *Solution {
	t.Helper()
	m, err := gram.New(t.Context(), c.kernel, c.set, gram.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, err := Solve(t.Context(), m, c.Problem)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// check verifies feasibility, the KKT conditions and the objective from the kernel's definition alone.
func (c trial) check(t *testing.T, s *Solution, tolerance float64) {
	t.Helper()
	if s.Outcome != Solved {
		t.Fatalf("the outcome is %v after %d steps, with violation %v", s.Outcome, s.Steps, s.Violation)
	}
	n, objective := len(c.Rows), 0.0
	product := make([]float64, n)
	for j, coefficient := range s.Coefficients {
		for i := 0; i < n && coefficient != 0; i++ {
			product[i] += coefficient * c.kernel.Eval(c.set.Row(int(c.Rows[i])), c.set.Row(int(c.Rows[j])))
		}
	}
	for group := range c.groups() {
		from, to := c.span(group)
		sum := 0.0
		for v, b := range s.Variables[from:to] {
			v += from
			slope := product[v%n] - c.Target[v] - s.Multipliers[group]
			if b < c.Lower[v] || b > c.Upper[v] || (b < c.Upper[v] && slope < -tolerance) || (b > c.Lower[v] && slope > tolerance) {
				t.Fatalf("variable %d is %v in [%v, %v], with slope %v", v, b, c.Lower[v], c.Upper[v], slope)
			}
			sum, objective = sum+b, objective+b*(product[v%n]/2-c.Target[v])
		}
		if len(c.Sums) > 0 && math.Abs(sum-c.Sums[group]) > 1e-9+1e-11*slices.Max(s.Variables) {
			t.Errorf("sum %d is %v, want %v", group, sum, c.Sums[group])
		}
	}
	if math.Abs(objective/s.Objective-1) > 1e-6 {
		t.Errorf("the objective is %v, but is reported as %v", objective, s.Objective)
	}
}

func TestSolutionsMeetTheKKTConditions(t *testing.T) {
	for seed, c := range []struct {
		name     string
		kernel   kernel.Kernel
		n, width int
	}{
		{"few rows", kernel.RBF{Gamma: 0.5}, 30, 2},
		{"mostly bounded", kernel.RBF{Gamma: 0.05}, 500, 3},
		{"mostly free", kernel.RBF{Gamma: 0.5}, 1100, 10},
		{"indefinite", kernel.Tanh{Gamma: 0.2, Offset: -1}, 200, 3},
		{"linear", kernel.Linear{}, 300, 4},
		{"linear by Newton", kernel.Linear{}, newtonRows, 2},
	} {
		for perRow := 1; perRow <= 2; perRow++ {
			for sums := range 3 {
				t.Run(fmt.Sprintf("%s/%d per row/%d sums", c.name, perRow, sums), func(t *testing.T) {
					p := newTrial(uint64(seed), c.kernel, c.n, c.width, perRow, sums)
					p.check(t, p.solve(t), 1.1e-3)
				})
			}
		}
	}
}

func TestPivotsSolveWhatSMOCrawlsOn(t *testing.T) {
	for name, k := range map[string]kernel.Kernel{
		"smooth": kernel.RBF{Gamma: 0.3}, "of low rank": kernel.Linear{}, "indefinite": kernel.Tanh{Gamma: 0.05, Offset: -1},
	} {
		for perRow := 1; perRow <= 2; perRow++ {
			for sums := range 3 {
				t.Run(fmt.Sprintf("%s/%d per row/%d sums", name, perRow, sums), func(t *testing.T) {
					p := newTrial(7, k, 300, 3, perRow, sums)
					for v := range p.Target {
						p.Lower[v], p.Upper[v] = 1e6*p.Lower[v], 1e6*p.Upper[v]
					}
					s := p.solve(t)
					if p.check(t, s, 1.1e-3); s.Steps > 2e5 { // SMO alone takes tens of millions
						t.Errorf("it takes %d steps", s.Steps)
					}
				})
			}
		}
	}
}

func TestRepeatedRowsAreMergedAndSharedOutAgain(t *testing.T) {
	for perRow := 1; perRow <= 2; perRow++ {
		for sums := range 3 {
			p := newTrial(6, kernel.RBF{Gamma: 0.5}, 400, 2, perRow, sums)
			rows := make([]int, 400)
			for i := range rows {
				rows[i] = i % 9
			}
			p.set = p.set.Subset(rows)
			for v, t := range p.Target {
				p.Target[v] = math.Copysign(1, t)
			}
			m, _ := gram.New(t.Context(), p.kernel, p.set, gram.Options{})
			if merged := len(merge(p.Problem, m.Originals()).merged.Rows); merged > 9*4 {
				t.Errorf("9 different rows leave %d after merging", merged)
			}
			p.check(t, p.solve(t), 1.1e-3)
		}
	}
}

func TestEveryVectorPathSolves(t *testing.T) {
	for _, path := range simd.Paths {
		restore := path.Use()
		p := newTrial(1, kernel.RBF{Gamma: 0.3}, 400, 3, 1, 2)
		p.check(t, p.solve(t), 1.1e-3)
		restore()
	}
}

func TestATightToleranceMovesToFloat64(t *testing.T) {
	p := newTrial(1, kernel.RBF{Gamma: 0.3}, 300, 3, 1, 1)
	p.Tolerance = func([2]float64) float64 { return 1e-10 }
	p.check(t, p.solve(t), 1.1e-10)
	p.Tolerance = func([2]float64) float64 { return 1e-19 }
	if s := p.solve(t); s.Outcome != TooFine {
		t.Errorf("a tolerance below rounding ends as %v", s.Outcome)
	}
}

func TestTheGapBoundsTheObjectiveAndCanEndTheSearch(t *testing.T) {
	p := newTrial(2, kernel.RBF{Gamma: 1}, 1500, 3, 1, 1)
	exact := p.solve(t)
	p.Gap = 0.01
	rough := p.solve(t)
	if excess := rough.Objective - exact.Objective; rough.Steps >= exact.Steps || excess > rough.Gap || rough.Gap > 0.01*-rough.Objective {
		t.Errorf("with a gap of 1%%: %d steps against %d, %v above the optimum, gap %v", rough.Steps, exact.Steps, excess, rough.Gap)
	}
}

func TestLinearStartsLeaveLittleToDo(t *testing.T) {
	for name, approach := range map[string]func(*solver, context.Context, *data.Matrix) error{"descent": (*solver).descend, "newton": (*solver).newton} {
		for sums := range 3 {
			width := map[string]int{"descent": 400, "newton": 40}[name]
			p := newTrial(3, kernel.Linear{}, 300, width, 1, sums)
			want := p.solve(t).Objective
			m, _ := gram.New(t.Context(), p.kernel, p.set, gram.Options{})
			s := newSolver(m, p.Problem)
			s.makeFeasible(s.beta)
			if err := approach(s, t.Context(), p.set.X); err != nil {
				t.Fatal(err)
			}
			w := make([]float64, width)
			for v, b := range s.beta {
				p.set.X.Row(int(p.Rows[v])).AddTo(w, b)
			}
			if got := simd.Dot(w, w)/2 - simd.Dot(s.beta, p.Target); math.Abs(got/want-1) > 0.02 {
				t.Errorf("%s with %d sums reaches %v of %v", name, sums, got, want)
			}
		}
	}
}

func TestAWarmStartNeedNotBeFeasible(t *testing.T) {
	p := newTrial(4, kernel.RBF{Gamma: 0.3}, 500, 3, 1, 1)
	cold := p.solve(t)
	p.Start, p.StartProduct = cold.Variables, cold.Product
	if again := p.solve(t); again.Steps != 0 {
		t.Errorf("starting at the solution takes %d steps", again.Steps)
	}
	p.Upper = slices.Clone(p.Upper)
	clear(p.Upper[:50])
	p.check(t, p.solve(t), 1.1e-3)
}

func TestFailuresAreNotSolutions(t *testing.T) {
	p := newTrial(5, kernel.Func(func(x, y data.Row) float64 { return math.Sqrt(x.Dot(y.Vector)) }), 100, 2, 1, 1)
	if s := p.solve(t); s.Outcome != NotFinite {
		t.Errorf("a kernel that gives NaN ends as %v", s.Outcome)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m, _ := gram.New(ctx, kernel.RBF{Gamma: 1}, p.set, gram.Options{})
	if _, err := Solve(ctx, m, p.Problem); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled solve returns %v", err)
	}
}

// Two rows at ±1 have the widest margin with w = 1, so β = ±½.
func ExampleSolve() {
	ctx := context.Background()
	d, _ := data.FromRows([][]float64{{-1}, {1}})
	k, _ := gram.New(ctx, kernel.Linear{}, d, gram.Options{})
	s, _ := Solve(ctx, k, Problem{
		Rows: []int32{0, 1}, Target: []float64{-1, 1}, Lower: []float64{-10, 0}, Upper: []float64{0, 10}, Sums: []float64{0},
		Tolerance: func([2]float64) float64 { return 1e-6 },
	})
	fmt.Println(s.Variables, s.Objective)
	// Output: [-0.5 0.5] -0.5
}
