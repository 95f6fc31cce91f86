package kernel

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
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
func (k Fisher) Resolve(d *data.Set) (Kernel, error) {
	if d.TotalWeight() == 0 {
		return nil, data.Invalid("fisher: there are no rows to fit its model to")
	}
	// The model and I need no more rows than hold about a million numbers.
	d = d.Subset(data.Spaced(d.Len(), max(2000, 1<<20/max(1, d.X.Width()))))
	if _, fitted := k.Model.(Mixture); fitted || k.Model == nil {
		if k.Components = cmp.Or(k.Components, 4); k.Components < 0 || k.Components > maxComponents {
			return nil, data.Invalid("fisher: components is %d; it must be from 1 to %d", k.Components, maxComponents)
		}
		var err error
		if k.Model, err = fitMixture(d, k.Components); err != nil {
			return nil, err
		}
	}
	scores, err := Explicit{Map: k.scores()}.Embed(d)
	if err != nil {
		return nil, err
	}
	least := 0.0
	if m, fitted := k.Model.(Mixture); fitted {
		least = leastInformation / float64(len(m.Components))
	}
	k.Whitening, err = whitening(scores, least)
	return k, err
}

func whitening(scores *data.Set, least float64) (*data.Matrix, error) {
	mean, scale := scores.X.Spreads(scores.Weights)
	n := len(scale)
	starts, index := make([]int, n+1), make([]int32, n)
	for j, spread := range scale {
		starts[j+1], index[j], scale[j] = j+1, int32(j), 0
		if information := max(least, spread*spread+mean[j]*mean[j]); information > 0 {
			scale[j] = 1 / math.Sqrt(information)
		}
	}
	if n == 0 || n > maxInformation || scores.Len() < rowsPerParameter*n {
		return data.NewSparse(n, starts, index, scale)
	}
	information, total := linalg.NewSymmetric(n), scores.TotalWeight()
	err := information.AddSquares(context.Background(), scores.Len(), func(i int, unit []float64) {
		floats.Scale(math.Sqrt(scores.Weight(i)), floats.MulTo(unit, scores.X.Row(i).Values, scale))
	})
	if err != nil {
		return nil, err
	}
	w, _, err := matrixFunction(information, func(eigenvalue float64) float64 { return 1 / math.Sqrt(eigenvalue/total+flatInformation) })
	if err != nil {
		return nil, err
	}
	_, _, values := w.Arrays()
	for at := range values {
		values[at] *= scale[at/n]
	}
	return w, nil
}
