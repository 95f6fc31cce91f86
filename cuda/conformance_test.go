//go:build linux && (amd64 || arm64)

package cuda

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
)

// generated returns normal cells, of which a share is filled. The rows are sparse unless all are.
func generated(seed uint64, n, width int, share float64) *data.Set {
	random := rand.New(rand.NewPCG(seed, 1))
	starts, index, values := []int{0}, []int32{}, []float64{}
	for range n {
		for j := range width {
			if random.Float64() < share {
				index, values = append(index, int32(j)), append(values, random.NormFloat64())
			}
		}
		starts = append(starts, len(values))
	}
	x, _ := data.NewSparse(width, starts, index, values)
	if share == 1 {
		x, _ = data.NewDense(n, width, values)
	}
	return &data.Set{X: x, Prepared: true}
}

func normal(seed uint64, n int) []float64 { return generated(seed, n, 1, 1).X.Flat() }

// near compares values within a share of the largest that is wanted.
func near(t *testing.T, what string, got, want []float64, share float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: there are %d values, want %d", what, len(got), len(want))
	}
	for i, size := 0, floats.Norm(want, math.Inf(1)); i < len(want); i++ {
		if got[i] != want[i] && !(math.Abs(got[i]-want[i]) <= share*size) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

// Between them, these take every step and encoding. No size is a multiple of a block's.
var blockCases = []struct {
	name   string
	kernel kernel.Kernel
	width  int
	share  float64
}{
	{"rbf", kernel.RBF{Gamma: 0.02}, 37, 1},
	{"sparse rbf", kernel.RBF{Gamma: 0.1}, 300, 0.015},
	{"rbf on sparse rows written out", kernel.RBF{Gamma: 0.1}, 50, 0.1},
	{"laplace", kernel.Laplace{Length: 3}, 5, 1},
	{"scaled matern", kernel.Scaled{Factor: 3, Kernel: kernel.Matern{Nu: 2.5, Length: 2}}, 3, 1},
	{"scaled ard", kernel.Scaled{Factor: 2, Kernel: kernel.ARD{Length: []float64{1, 2, 3}}}, 3, 1},
	{"rq", kernel.RationalQuadratic{Length: 2, Alpha: 2}, 1, 1},
	{"box", kernel.Box{Length: 2}, 2, 1},
	{"sparse poly", kernel.Poly{Gamma: 0.1}, 300, 0.015},
	{"infpoly", kernel.InfPoly{Gamma: 0.01}, 4, 1},
	{"tanh", kernel.Tanh{Gamma: 0.1, Offset: -0.5}, 17, 1},
}

// products returns K[rows, columns]·weights, pair by pair.
func products(k kernel.Kernel, rows, columns *data.Set, weights data.Vector) []float64 {
	sums := make([]float64, rows.Len())
	for i := range sums {
		for at, w := range weights.Values {
			sums[i] += w * k.Eval(rows.Row(i), columns.Row(weights.Column(at)))
		}
	}
	return sums
}

func TestSquaresAndProductsMatchTheKernel(t *testing.T) {
	for _, c := range blockCases {
		t.Run(c.name, func(t *testing.T) {
			d, x := generated(1, 201, c.width, c.share), normal(2, 201)
			want := products(c.kernel, d, d, data.Vector{Values: x})
			eachBackEnd(t, func(ctx context.Context, t *testing.T) {
				m, err := gram.New(ctx, c.kernel, d, gram.Options{})
				check(t, err)
				if matchesKernel(ctx, t, m.Double(), c.kernel, d, 1e-11); m.Single() != nil {
					matchesKernel(ctx, t, m.Single(), c.kernel, d, 2e-5)
				}
				got, err := m.MulVec(ctx, x, 0)
				check(t, err)
				near(t, "the whole product", got, want, 1e-11)
			})
		})
	}
}

func matchesKernel[T gram.Float](ctx context.Context, t *testing.T, o *gram.Operator[T], k kernel.Kernel, d *data.Set, tolerance float64) {
	t.Helper()
	const n, known, stride = 131, 64, 200
	order, picked := rand.New(rand.NewPCG(3, 4)).Perm(d.Len()), make([]int32, d.Len())
	for at, i := range order {
		picked[at] = int32(i)
	}
	square := make([]T, n*stride)
	check(t, o.Square(ctx, square, stride, picked[:known], 0))
	check(t, o.Square(ctx, square, stride, picked[:n], known))
	var got, want []float64
	for at := range n * n {
		got, want = append(got, float64(square[at/n*stride+at%n])), append(want, k.Eval(d.Row(order[at/n]), d.Row(order[at%n])))
	}
	near(t, "square", got, want, tolerance)

	weights, sums := normal(5, d.Len()-n), slices.Repeat([]float64{1}, n)
	check(t, o.AddProduct(ctx, sums, picked[:n], picked[n:], weights))
	floats.AddConst(-1, sums)
	near(t, "product", sums, products(k, d.Subset(order[:n]), d.Subset(order[n:]), data.Vector{Values: weights}), tolerance)
}

func TestSumsKeepTheirToleranceWhateverTheBatch(t *testing.T) {
	for name, c := range map[string]struct {
		width, outputs       int
		share, weightedShare float64
		tolerance            float64
	}{
		"one output":                   {7, 1, 1, 1, 1e-3},
		"several, in float64":          {7, 5, 1, 1, 0},
		"sparse rows and coefficients": {300, 70, 0.015, 0.05, 1e-3},
	} {
		t.Run(name, func(t *testing.T) {
			const terms = 1100 // more tiles than there are parts
			k := kernel.Scaled{Factor: 2, Kernel: kernel.RBF{Gamma: 0.1}}
			rows, fresh := generated(1, terms, c.width, c.share), generated(2, 70, c.width, c.share)
			// No encoding holds the last row, and only float64 the one before.
			fresh.X.Row(68).Values[0], fresh.X.Row(69).Values[0] = 1e20, 1e100
			coefficients := generated(3, c.outputs, terms, c.weightedShare).X
			var want [][]float64
			for output := range c.outputs {
				want = append(want, products(k, fresh, rows, coefficients.Row(output)))
			}
			eachBackEnd(t, func(ctx context.Context, t *testing.T) {
				e := &model.Expansion{Kernel: k, Rows: rows, Coefficients: coefficients, Bias: make([]float64, c.outputs), Tolerance: c.tolerance}
				got, err := e.Evaluate(ctx, fresh)
				check(t, err)
				for at, sum := range got {
					if want := want[at%c.outputs][at/c.outputs]; !(math.Abs(sum-want) <= max(c.tolerance, 1e-11)) {
						t.Fatalf("row %d, output %d is %v, want %v", at/c.outputs, at%c.outputs, sum, want)
					}
				}
				alone, err := e.Evaluate(ctx, fresh.Slice(66, 67))
				check(t, err)
				near(t, "a row alone", alone, got[66*c.outputs:][:c.outputs], 0)
			})
		})
	}
}

func TestParzenSumsMatchTheirDefinition(t *testing.T) {
	const n, width = 150, 5
	points, values := generated(1, n, width, 1), generated(2, n, 2, 0.7).X
	w := gram.Windows{Shape: kernel.RBF{Gamma: 0.5}, Points: points.X.Flat(), Width: width, Values: values}
	for i := range n {
		w.Weights, w.Sharpness = append(w.Weights, float64(1+i%3)), append(w.Sharpness, float64(1+i%2))
	}
	w.Points[0] = 60 // so far from the rest that its plain sum is 0
	var want []float64
	for i := range n {
		logs, means := make([]float64, n), make([]float64, 2)
		for j := range n {
			logs[j] = math.Log(w.Weights[j]/floats.Sum(w.Weights)) - 0.5*w.Sharpness[j]*points.X.Row(i).SquaredDistance(points.X.Row(j))
		}
		logs[i] = math.Inf(-1)
		logSum := floats.LogSumExp(logs)
		for j := range n {
			values.Row(j).AddTo(means, math.Exp(logs[j]-logSum))
		}
		want = append(want, logSum, means[0], means[1])
	}
	eachBackEnd(t, func(ctx context.Context, t *testing.T) {
		got := make([]float64, 3*n)
		check(t, gram.NewParzen(w).Each(ctx, w.Points, data.Positions[int32](0, n), func(i int, logSum float64, means []float64) {
			copy(got[3*i:], []float64{logSum, means[0], means[1]})
		}))
		near(t, "logarithms and means", got, want, 1e-12)
	})
}

// definite returns a positive definite matrix, twice.
func definite(n int) (*linalg.Symmetric, *mat.SymDense) {
	ours, theirs := linalg.NewSymmetric(n), new(mat.SymDense)
	theirs.SymOuterK(1, mat.NewDense(n, 2*n, normal(1, 2*n*n)))
	for at := range n * n {
		ours.Set(at/n, at%n, theirs.At(at/n, at%n))
	}
	return ours, theirs
}

func entries(m interface{ At(i, j int) float64 }, rows, columns int) (values []float64) {
	for at := range rows * columns {
		values = append(values, m.At(at/columns, at%columns))
	}
	return values
}

func TestFactorsSolvesAndInversesMatchGonum(t *testing.T) {
	const vectors = 70
	for _, n := range []int{2, 64, 97, 330} {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			_, reference := definite(n)
			var (
				factor  mat.Cholesky
				root    mat.TriDense
				solved  mat.Dense
				inverse mat.SymDense
			)
			b := mat.NewDense(vectors, n, normal(2, vectors*n))
			factor.Factorize(reference)
			factor.LTo(&root)
			check(t, errors.Join(solved.Solve(&root, b.T()), factor.InverseTo(&inverse)))
			eachBackEnd(t, func(ctx context.Context, t *testing.T) {
				a, _ := definite(n)
				l, err := a.Cholesky(ctx)
				check(t, err)
				near(t, "factor", entries(l, n, n), entries(&root, n, n), 1e-12)
				// These two read whole tiles, and so need zeros above the diagonal, or both halves.
				x := b.RawRowView(0)
				near(t, "A·A⁻¹·x", mat.Col(nil, 0, mulVec(reference, l.Solve(x))), x, 1e-11)
				rows := linalg.NewDense(vectors, n)
				for i := range vectors {
					rows.SetRow(i, b.RawRowView(i))
				}
				check(t, l.ForwardRows(ctx, rows))
				near(t, "L⁻¹·b", entries(rows, vectors, n), entries(solved.T(), vectors, n), 1e-11)
				z, err := l.Inverse(ctx)
				check(t, err)
				near(t, "inverse", entries(z, n, n), entries(&inverse, n, n), 1e-11)
				near(t, "A⁻¹·x", z.MulVec(x), mat.Col(nil, 0, mulVec(&inverse, x)), 1e-11)
			})
		})
	}
}

func mulVec(a mat.Matrix, x []float64) *mat.VecDense {
	var y mat.VecDense
	y.MulVec(a, mat.NewVecDense(len(x), x))
	return &y
}

func TestTheFirstBadPivotIsNamed(t *testing.T) {
	eachBackEnd(t, func(ctx context.Context, t *testing.T) {
		for _, entry := range []float64{-1, math.NaN(), math.Inf(1)} {
			a, _ := definite(140)
			a.Set(77, 77, entry)
			_, err := a.Cholesky(ctx)
			if pivot, ok := errors.AsType[*linalg.PivotError](err); !ok || pivot.Index != 77 {
				t.Errorf("with %v on the diagonal: %v", entry, err)
			}
		}
	})
}

// labelled gives generated rows a noisy target, or that cut into classes.
func labelled(d *data.Set, classes int) *data.Set {
	w, target := normal(7, d.X.Width()), &data.Target{}
	for i, noise := range normal(8, d.Len()) {
		y := math.Sin(d.X.RowDot(i, w)/2) + noise/10
		if classes == 0 {
			target.Values = append(target.Values, y)
		} else {
			target.Labels = append(target.Labels, strconv.Itoa(max(0, min(classes-1, int((y+1)/2*float64(classes))))))
		}
	}
	return d.WithTarget(target)
}

func TestFitsMatchThoseOfTheCPU(t *testing.T) {
	dense, sparse := generated(1, 400, 4, 1), generated(1, 400, 300, 0.015)
	for text, d := range map[string]*data.Set{
		"svc(c=10, kernel=rbf(gamma=0.5))":                labelled(dense, 3),
		"svc(c=10, kernel=rbf(gamma=0.1))":                labelled(sparse, 2),
		"svc(c={1,4}, kernel=rbf(gamma={0.1,0.4}))":       labelled(dense.Slice(0, 150), 2),
		"nusvc(nu=0.4, kernel=poly(gamma=0.3))":           labelled(dense, 2),
		"svr(c=1, epsilon=0.1, kernel=laplace(length=3))": labelled(dense, 0),
		"nusvr(c=1, nu=0.3, kernel=rbf(gamma=0.2))":       labelled(dense, 0),
		"oneclass(nu=0.1, kernel=rbf(gamma=0.2))":         dense,
		"ridge(lambda=0.1, kernel=rbf(gamma=0.2))":        labelled(dense, 0),
		"gp(kernel=ard, restarts=0)":                      labelled(dense.Slice(0, 80), 0),
		"gpc(kernel=4*matern(nu=1.5, length=2), mean=0)":  labelled(dense.Slice(0, 100), 2),
		"kde(bandwidth=0.5)":                              dense,
		"nw(bandwidth=1, window=tricube)":                 labelled(dense, 0),
	} {
		t.Run(text, func(t *testing.T) {
			estimator, err := spec.Parse(text)
			check(t, err)
			fit := func(ctx context.Context, t *testing.T) (objective, outputs []float64) {
				m, err := estimator.Train(ctx, d)
				check(t, err)
				p, err := m.Predict(ctx, d.Slice(0, 70))
				check(t, err)
				if optimum := m.Summary().Optimum; optimum != nil {
					objective = []float64{optimum.Objective}
				}
				return objective, slices.Concat(p.Score, p.ClassScores, p.Probabilities, p.Value, p.SD, p.LogDensity)
			}
			wantObjective, wantOutputs := fit(t.Context(), t)
			eachBackEnd(t, func(ctx context.Context, t *testing.T) {
				objective, outputs := fit(ctx, t)
				near(t, "objective", objective, wantObjective, 1e-4)
				near(t, "outputs", outputs, wantOutputs, 5e-3)
			})
		})
	}
}
