package gram

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
)

// generated returns n rows whose cells come from cell, stored sparse if most are zero.
func generated(seed uint64, n, width int, cell func(r *rand.Rand, column int) float64) *data.Set {
	random, starts := rand.New(rand.NewPCG(seed, 1)), []int{0}
	var all, values []float64
	var index []int32
	for range n {
		for j := range width {
			x := cell(random, j)
			if all = append(all, x); x != 0 {
				index, values = append(index, int32(j)), append(values, x)
			}
		}
		starts = append(starts, len(values))
	}
	x, _ := data.NewDense(n, width, all)
	if 2*len(values) < len(all) {
		x, _ = data.NewSparse(width, starts, index, values)
	}
	return &data.Set{X: x}
}

func normal(r *rand.Rand, _ int) float64 { return r.NormFloat64() }

func rare(r *rand.Rand, _ int) float64 { return max(0, r.NormFloat64()-2) }

// shapes has rows for each of the encodings, and a width of kernel that suits them.
var shapes = map[string]struct {
	width int
	gamma float64
	cell  func(*rand.Rand, int) float64
}{
	"one column":  {1, 1, normal},
	"normal":      {21, 0.03, normal},
	"offset":      {5, 0.1, func(r *rand.Rand, _ int) float64 { return 1e9 + r.NormFloat64() }},
	"heavy tails": {9, 0.5, func(r *rand.Rand, _ int) float64 { return math.Pow(r.NormFloat64(), 5) }},
	"huge":        {3, 1e-60, func(r *rand.Rand, _ int) float64 { return 1e30 * r.NormFloat64() }},
	"tiny":        {3, 1e60, func(r *rand.Rand, _ int) float64 { return 1e-30 * r.NormFloat64() }},
	"bits":        {70, 0.05, func(r *rand.Rand, _ int) float64 { return float64(r.IntN(5) / 4) }},
	"bytes":       {37, 0.2, func(r *rand.Rand, _ int) float64 { return float64(r.IntN(256)) / 255 }},
	"shorts":      {19, 0.1, func(r *rand.Rand, _ int) float64 { return float64(r.IntN(2001)-1000) / 1000 }},
	"sparse":      {400, 0.3, rare},
	"sparse offset": {400, 0.2, func(r *rand.Rand, j int) float64 {
		return map[bool]float64{true: 1e9 + r.NormFloat64(), false: rare(r, j)}[j == 7]
	}},
}

func kernelsFor(gamma float64) map[string]kernel.Kernel {
	return map[string]kernel.Kernel{
		"rbf": kernel.RBF{Gamma: gamma}, "laplace": kernel.Laplace{Length: 1 / math.Sqrt(gamma)}, "linear": kernel.Linear{},
		"poly": kernel.Poly{Degree: 5, Gamma: gamma / 4}, "tanh": kernel.Tanh{Gamma: gamma, Offset: -0.5},
		"own": kernel.Func(kernel.RBF{Gamma: gamma}.Eval),
	}
}

func eachCase(t *testing.T, n int, check func(t *testing.T, k kernel.Kernel, d, fresh *data.Set)) {
	t.Helper()
	for _, path := range simd.Paths {
		restore := path.Use()
		for shapeName, s := range shapes {
			d, fresh := generated(1, n, s.width, s.cell), generated(2, 70, s.width, s.cell)
			for name, k := range kernelsFor(s.gamma) {
				t.Run(path.Name+"/"+shapeName+"/"+name, func(t *testing.T) { check(t, k, d, fresh) })
			}
		}
		restore()
	}
}

func TestTilesAndProductsMatchTheKernel(t *testing.T) {
	eachCase(t, 128, func(t *testing.T, k kernel.Kernel, d, _ *data.Set) {
		m, err := New(t.Context(), k, d, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if m.Single() != nil {
			matchesKernel(t, m.Single(), k, d, 3e-5)
		}
		matchesKernel(t, m.Double(), k, d, 1e-7)
	})
}

func matchesKernel[T Float](t *testing.T, o *Operator[T], k kernel.Kernel, d *data.Set, tolerance float64) {
	t.Helper()
	const stride = 140
	rows := data.Positions[int32](0, d.Len())
	slices.Reverse(rows)
	columns, weights := rows[5:106], make([]float64, 101)
	for c := range weights {
		weights[c] = math.Sin(float64(c))
	}
	tile, square, product := make([]T, len(rows)*stride), make([]T, len(rows)*stride), make([]float64, 77)
	for _, err := range []error{
		o.Tile(t.Context(), tile, stride, rows[:77], columns), o.AddProduct(t.Context(), product, rows[:77], columns, weights),
		o.Square(t.Context(), square, stride, rows[:64], 0), o.Square(t.Context(), square, stride, rows, 64),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	entry := func(i, j int32) float64 { return k.Eval(d.Row(int(i)), d.Row(int(j))) }
	size := 0.0
	for _, i := range rows {
		size = max(size, math.Abs(entry(i, i)))
	}
	for r, i := range rows[:77] {
		sum := 0.0
		for c, j := range columns {
			want := entry(i, j)
			for _, got := range []T{tile[c*stride+r], square[(c+5)*stride+r], square[r*stride+c+5]} {
				if !(math.Abs(float64(got)-want) <= tolerance*size) {
					t.Fatalf("%T entry (%d, %d) is %v, want %v", got, i, j, got, want)
				}
			}
			sum += weights[c] * want
		}
		if !(math.Abs(product[r]-sum) <= 10*tolerance*size) {
			t.Fatalf("%T product at row %d is %v, want %v", T(0), i, product[r], sum)
		}
	}
}

func sumsAt(t *testing.T, s *Sums, d *data.Set, outputs int) [][]float64 {
	t.Helper()
	values := make([][]float64, d.Len())
	var mutex sync.Mutex
	err := s.Each(t.Context(), d, func(b Batch) {
		mutex.Lock()
		defer mutex.Unlock()
		for r, i := range b.Rows {
			for k := range outputs {
				values[i] = append(values[i], b.Output(k)[r])
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestSumsKeepTheirToleranceWhateverTheBatch(t *testing.T) {
	const n, tolerance = exactTerms + 20, 1e-4
	eachCase(t, n, func(t *testing.T, k kernel.Kernel, d, fresh *data.Set) {
		_, _, values := fresh.X.Arrays()
		values[0], values[len(values)-1] = 1e3*values[0], values[len(values)-1]*1.0001 // out of range, and off the grid
		outputs := 1 + d.X.Width()%3
		coefficients := generated(3, outputs, n, func(r *rand.Rand, _ int) float64 { return r.NormFloat64() * float64(r.IntN(3)/2) }).X
		s, err := NewSums(k, d, coefficients, tolerance)
		if err != nil {
			t.Fatal(err)
		}
		got := sumsAt(t, s, fresh, outputs)
		for _, i := range []int{0, 1, 33, 64, 69} {
			if alone := sumsAt(t, s, fresh.Subset([]int{i}), outputs)[0]; !slices.Equal(alone, got[i]) {
				t.Fatalf("row %d gives %v alone and %v in a batch", i, alone, got[i])
			}
			for output, sum := range got[i] {
				want, size := 0.0, 0.0
				for j := range n {
					term := coefficients.Row(output).At(j) * k.Eval(fresh.Row(i), d.Row(j))
					want, size = want+term, size+math.Abs(term)
				}
				if !(math.Abs(sum-want) <= 3*tolerance+1e-10*size) {
					t.Fatalf("row %d, output %d is %v, want %v", i, output, sum, want)
				}
			}
		}
	})
}

func TestColumnsThatTheRowsLackStillCountInADistance(t *testing.T) {
	for name, s := range shapes {
		d, k := generated(1, 300, s.width, s.cell), kernel.RBF{Gamma: s.gamma}
		wider := generated(2, 3, s.width+2, s.cell)
		ones, _ := data.NewDense(1, 300, slices.Repeat([]float64{1}, 300))
		sums, err := NewSums(k, d, ones, 1e-3)
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range sumsAt(t, sums, wider, 1) {
			want := 0.0
			for j := range d.Len() {
				want += k.Eval(wider.Row(i), d.Row(j))
			}
			if math.Abs(got[0]-want) > 1e-3 {
				t.Errorf("%s: row %d gives %v, want %v", name, i, got[0], want)
			}
		}
	}
}

func TestTheCacheSavesCallsAndChangesNoBitWhenItIsFull(t *testing.T) {
	const n = 1024
	d, groups := generated(1, n, 3, normal), make([]int, n)
	for i := range groups {
		groups[i] = i % 3
	}
	var calls int
	var mutex sync.Mutex
	counted := kernel.Func(func(x, y data.Row) float64 {
		mutex.Lock()
		defer mutex.Unlock()
		calls++
		return kernel.RBF{Gamma: 1}.Eval(x, y)
	})
	repeat := func(memory int64) (product []float64, secondCalls int) {
		m, err := New(job.WithMemory(t.Context(), memory), counted, d, Options{Groups: groups, Fits: 1})
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			product, calls = make([]float64, n), 0
			if err := m.Single().AddProduct(t.Context(), product, data.Positions[int32](0, n), data.Positions[int32](0, n), slices.Repeat([]float64{1}, n)); err != nil {
				t.Fatal(err)
			}
		}
		return product, calls
	}
	roomy, none := repeat(1 << 30)
	tight, some := repeat(5 * n * n)
	if none != 0 || some == 0 || some == n*n || !slices.Equal(roomy, tight) {
		t.Errorf("a second product takes %d calls with room and %d without; equal results: %v", none, some, slices.Equal(roomy, tight))
	}
}

func TestSquaresFromTheCacheEqualComputedOnes(t *testing.T) {
	const n, stride = 1100, 512
	d, rows := generated(1, n, 540, normal), make([]int32, 400)
	for k := range rows {
		rows[k] = int32(k * k % n) // with repeats
	}
	square := func(options Options) (entries []float32) {
		m, err := New(t.Context(), kernel.RBF{Gamma: 1e-3}, d, options)
		if err != nil {
			t.Fatal(err)
		}
		o, tile := m.Single(), make([]float32, len(rows)*stride)
		if err := errors.Join(o.Square(t.Context(), tile, stride, rows[:70], 0), o.Square(t.Context(), tile, stride, rows, 64)); err != nil {
			t.Fatal(err)
		}
		if o.cache.looksUp(rows) != (options.Fits > 0) {
			t.Fatalf("with %d fits, the cache is %v", options.Fits, o.cache)
		}
		for k := range rows {
			entries = append(entries, tile[k*stride:][:len(rows)]...)
		}
		return entries
	}
	want := square(Options{})
	for _, classes := range []int{1, 3, 100} {
		groups := make([]int, n)
		for i := range groups {
			groups[i] = i % classes
		}
		if !slices.Equal(square(Options{Groups: groups, Fits: min(classes, 3)}), want) {
			t.Errorf("with %d classes, the cache changes a square", classes)
		}
	}
}

func TestOnlyKernelsOfOneStatisticOfTheSameRowsAreRelated(t *testing.T) {
	scaled := func(k kernel.Kernel, factor float64) kernel.Kernel {
		return kernel.Rescale{Kernel: k, Origin: []float64{0}, Factor: []float64{factor}}
	}
	rbf := kernel.RBF{Gamma: 1}
	if !Related(rbf, kernel.Laplace{Length: 2}) || !Related(scaled(rbf, 2), scaled(kernel.RBF{Gamma: 3}, 2)) {
		t.Error("two widths of the same distance are not related")
	}
	if Related(rbf, kernel.Poly{Gamma: 1}) || Related(scaled(rbf, 2), scaled(rbf, 3)) || Related(kernel.Linear{}, kernel.Poly{Gamma: 1}) {
		t.Error("kernels that need different rows or statistics are related")
	}
}

func Example() {
	ctx := context.Background()
	d, _ := data.FromRows([][]float64{{0}, {1}, {3}})
	m, _ := New(ctx, kernel.RBF{Gamma: math.Ln2}, d, Options{})
	rows, product := []int32{0, 1, 2}, make([]float64, 3)
	_ = m.Double().AddProduct(ctx, product, rows, rows[:2], []float64{1, 16})
	fmt.Printf("%.4f\n", product)
	// Output: [9.0000 16.5000 1.0020]
}

func TestOrdinaryRowsNeverFallBackOnPairs(t *testing.T) {
	for name, s := range shapes {
		for _, k := range []kernel.Kernel{kernel.RBF{Gamma: s.gamma}, kernel.Laplace{Length: 1 / math.Sqrt(s.gamma)}} {
			if encodeFloats[float64]([]kernel.Kernel{k}, generated(1, 100, s.width, s.cell)) == nil {
				t.Errorf("%s rows have no vector encoding for %T in float64", name, k)
			}
		}
	}
}
