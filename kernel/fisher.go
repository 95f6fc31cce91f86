package kernel

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
)

// Fisher is the kernel U(x)ᵀI⁻¹U(y), where U is the gradient of a generative
// model's log density by its parameters, and I is the mean of U·Uᵀ on the training
// rows (Jaakkola and Haussler, 1998). Where those are too few for I, its diagonal serves.
type Fisher struct {
	// Components is the size of the [Mixture] that is fitted as the model: 4 if left out.
	Components int `json:"components,omitempty"`
	// Model gives U. Resolve fits a mixture, unless this is a model of your own.
	Model Map `json:"model,omitempty" spec:"-"`
	// Whitening is W with W·Wᵀ = I⁻¹. Resolve computes it.
	Whitening *data.Matrix `json:"whitening,omitempty" spec:"-"`
}

const (
	maxComponents = 256
	// The whole of I is used for at most maxInformation parameters, with rowsPerParameter for each.
	maxInformation, rowsPerParameter = 256, 4
	// flatInformation is added to the eigenvalues of I, whose diagonal is made 1 first.
	flatInformation = 1e-6
	// leastInformation is a floor on that diagonal, as a share of what a mixture expects. Without
	// it, a column that hardly varies in a component would swamp the kernel at the first row where it does.
	leastInformation = 0.25
)

// scores is Model, readied for many rows.
func (k Fisher) scores() Map {
	if m, fitted := k.Model.(Mixture); fitted {
		return m.scores()
	}
	return k.Model
}

// Eval returns k(x, y).
func (k Fisher) Eval(x, y data.Row) float64 {
	return Explicit{Map: timesMap(k.scores(), k.Whitening)}.Eval(x, y)
}

// Embed implements [Embedding].
func (k Fisher) Embed(d *data.Set) (*data.Set, error) {
	if k.Model == nil || k.Whitening == nil || k.Whitening.Width() > k.Whitening.Len() {
		return nil, data.Invalid("fisher: the kernel is not resolved")
	}
	return embedTimes(d, k.scores(), k.Whitening)
}

// Inner implements [Embedding].
func (Fisher) Inner() Kernel { return Linear{} }

// WithInner implements [Embedding].
func (k Fisher) WithInner(Kernel) Kernel { return k }

// Resolve implements [Resolver].
func (k Fisher) Resolve(d *data.Set) (_ Kernel, err error) {
	if d, err = d.ForTraining(false); err != nil {
		return nil, err
	}
	// The model and I need no more rows than hold about a million numbers.
	d = d.Subset(data.Spaced(d.Len(), max(2000, 1<<20/max(1, d.X.Width()))))
	least := 0.0
	if _, fitted := k.Model.(Mixture); fitted || k.Model == nil {
		if k.Components = cmp.Or(k.Components, 4); k.Components < 0 || k.Components > maxComponents {
			return nil, data.Invalid("fisher: components is %d; it must be from 1 to %d", k.Components, maxComponents)
		}
		if k.Model, err = fitMixture(d, k.Components); err != nil {
			return nil, err
		}
		least = leastInformation / float64(k.Components)
	}
	k.Whitening, err = whitening(d, k.scores(), least)
	return k, err
}

func whitening(d *data.Set, scores Map, least float64) (*data.Matrix, error) {
	whole, scale, err := information(d, scores)
	if err != nil {
		return nil, err
	}
	for j, entry := range scale {
		if entry = max(least, entry); entry > 0 {
			scale[j] = 1 / math.Sqrt(entry)
		}
	}
	n := len(scale)
	if whole == nil {
		return data.NewSparse(n, data.Positions[int](0, n+1), data.Positions[int32](0, n), scale)
	}
	whole.Scale(scale)
	w, _, err := matrixFunction(whole, func(eigenvalue float64) float64 { return 1 / math.Sqrt(eigenvalue+flatInformation) })
	for j := 0; j < n && err == nil; j++ {
		floats.Scale(scale[j], w.Row(j).Values)
	}
	return w, err
}

// information returns the diagonal of I, and the whole where the rows are enough for it. It holds no row's scores for long.
func information(d *data.Set, scores Map) (whole *linalg.Symmetric, diagonal []float64, err error) {
	n, total := len(scores.Features(d.Row(0))), d.TotalWeight()
	var faulty atomic.Bool
	weighted := func(i int, u []float64) {
		if setFeatures(u, scores, d, i) != nil {
			faulty.Store(true)
		}
		floats.Scale(math.Sqrt(d.Weight(i)/total), u)
	}
	if n > 0 && n <= maxInformation && d.Len() >= rowsPerParameter*n {
		whole = linalg.NewSymmetric(n)
		err = whole.AddSquares(context.Background(), d.Len(), weighted)
		diagonal = whole.Diagonal()
	} else {
		diagonal = linalg.Sum(d.Len(), par.Grain(n), n, func(i int, sums []float64) {
			u := make([]float64, n)
			weighted(i, u)
			floats.Add(sums, floats.MulTo(u, u, u))
		})
	}
	for i := 0; faulty.Load() && i < d.Len() && err == nil; i++ { // to name the first such row
		err = setFeatures(make([]float64, n), scores, d, i)
	}
	return whole, diagonal, err
}
