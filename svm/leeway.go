package svm

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// A novelty holds what [OneClass] and [SVDD] share.
type novelty struct {
	nu     float64
	leeway *float64
	// written is the kernel as the user gave it.
	written kernel.Kernel
	// self is the multiple of k(x, x) that a score has had taken off.
	self float64
	// wrap completes the settings with the leeway.
	wrap func(m Machines, leeway *float64) model.Model
}

// leewayRows is the number of rows past which so few lie on the boundary that no leeway is sought. No [cascade] has fewer.
const leewayRows = 10_000

func (n novelty) plan(t *training, settings formulation, build func() machine) (*plan, error) {
	if n.leeway != nil && !(*n.leeway >= 0 && *n.leeway < math.Inf(1)) {
		return nil, data.Invalid("%s: leeway is %v; it must be a finite number, 0 or more", settings.options().name, *n.leeway)
	}
	p := &plan{settings: settings, machines: 1, build: func(int, qp.Problem) machine { return build() }}
	p.wrap = func(m Machines) model.Model {
		if n.leeway != nil {
			m.Expansion.Bias[0] += *n.leeway
		}
		return n.wrap(m, n.leeway)
	}
	if n.seeksLeeway(t) {
		p.review = func(ctx context.Context, r *run, results []result) (model.Model, error) {
			leeway, err := n.findLeeway(ctx, r, results)
			if err != nil {
				return nil, err
			}
			if leeway > 0 {
				n.leeway = new(kernel.Tidy(leeway))
			}
			return r.accept(results)
		}
	}
	return p, nil
}

// seeksLeeway is false for a written kernel, whose boundary is LIBSVM's, and for a low-rank model, whose rows are no support vectors.
func (n novelty) seeksLeeway(t *training) bool {
	_, low := t.solver.(LowRank)
	bare := n.written == nil || n.written == kernel.Kernel(kernel.RBF{})
	return n.leeway == nil && n.nu > 0 && bare && !low && t.Len() <= leewayRows
}

const (
	// spanShare of the squared distance to the nearest row on the boundary stands for the span.
	// It was measured against the exact span on 40 to 1,500 generated rows of 1 to 30 columns.
	spanShare = 0.65
	// The share of support rows bounds that of new rows outside. Up to nearNu times ν, no leeway is needed.
	nearNu = 1.4
	// mostLeeway is a share of the level, which keeps a row that is like no other novel.
	mostLeeway = 0.75
)

// findLeeway returns how far below 0 a share ν of the rows would score if each were left out of the fit.
// A support row then loses its coefficient times its squared span (Vapnik and Chapelle, 2000), or at most its own term.
// The kernel is Gaussian.
func (n novelty) findLeeway(ctx context.Context, r *run, results []result) (float64, error) {
	res, support := results[0], 0.0
	for k, i := range res.Rows {
		support += min(r.Weight(int(i)), math.Ceil(res.Coefficients[k]/res.Reading.Scale))
	}
	if support <= nearNu*n.nu*r.TotalWeight() {
		return 0, nil
	}
	m, err := r.assemble(results)
	if err != nil {
		return 0, err
	}
	scores, err := m.Expansion.Evaluate(ctx, r.Set)
	if err != nil {
		return 0, err
	}
	floats.AddConst(-n.self, scores)
	nearest, err := nearestOnBoundary(ctx, r, res, scores)
	if err != nil {
		return 0, err
	}
	level, total := n.self-res.Reading.Bias, floats.Sum(res.Coefficients)
	for k, i := range res.Rows {
		own := res.Coefficients[k] / max(1, r.Weight(int(i)))
		without := max(0, scores[i]+level-own)*total/max(total-own, math.SmallestNonzeroFloat64) - level
		scores[i] = max(without, scores[i]-own*spanShare*2*(1-nearest[k]))
	}
	order := slices.SortedFunc(slices.Values(res.Rows), func(i, j int32) int { return cmp.Compare(scores[i], scores[j]) })
	score, room := 0.0, max(1, math.Floor(n.nu*(r.TotalWeight()+1)))
	for _, i := range order {
		if score, room = scores[i], room-r.Weight(int(i)); room <= 0 {
			break
		}
	}
	if score > -2*res.Tolerance {
		return 0, nil
	}
	return min(-score, mostLeeway*level), nil
}

// nearestOnBoundary returns each support row's largest kernel value with another row on the boundary,
// which could take over its coefficient. A row of weight 2 is such a row for itself.
func nearestOnBoundary(ctx context.Context, r *run, res result, scores []float64) ([]float64, error) {
	boundary := slices.DeleteFunc(data.Positions[int](0, r.Len()), func(i int) bool { return math.Abs(scores[i]) > 2*res.Tolerance })
	nearest := make([]float64, len(res.Rows))
	if len(boundary) == 0 {
		return nearest, nil
	}
	basis, err := gram.NewBasis(r.kernel, r.Subset(boundary))
	if err != nil {
		return nil, err
	}
	const chunk = 256
	for from := 0; from < len(nearest); from += chunk {
		rows := make([]int, min(chunk, len(nearest)-from))
		for k := range rows {
			rows[k] = int(res.Rows[from+k])
		}
		values := linalg.NewDense(len(rows), len(boundary))
		if err := basis.Cross(ctx, values, r.Subset(rows)); err != nil {
			return nil, err
		}
		for b, j := range boundary {
			for k, i := range rows {
				if i != j || r.Weight(i) >= 2 {
					nearest[from+k] = max(nearest[from+k], values.At(k, b))
				}
			}
		}
	}
	return nearest, nil
}

// leewayOf returns what settings add to each score.
func leewayOf(e model.Estimator) float64 {
	var leeway *float64
	switch e := e.(type) {
	case OneClass:
		leeway = e.Leeway
	case SVDD:
		leeway = e.Leeway
	}
	return *cmp.Or(leeway, new(0.0))
}
