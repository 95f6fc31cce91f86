package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
)

// A softmax is the link of more than two classes, with an output each. With D
// a class's weighted chances, E = (K + D⁻¹)⁻¹ and M = Σ E, the block of R for
// the classes c and d is δ·E_c − E_c·M⁻¹·E_d (Rasmussen and Williams, section 3.5).
type softmax struct {
	rows    *data.Set
	chances []float64
	e       []*linalg.Symmetric
	// root factors M in room.
	root *linalg.Cholesky
	room *linalg.Symmetric
}

func newSoftmax(rows *data.Set, classes int) *softmax {
	s := &softmax{rows: rows, room: linalg.NewSymmetric(rows.Len())}
	for range classes {
		s.e = append(s.e, linalg.NewSymmetric(rows.Len()))
	}
	return s
}

// logChances is laid out as f is.
func (s *softmax) logChances(f []float64) []float64 {
	n, logs, row := s.rows.Len(), make([]float64, len(f)), make([]float64, len(s.e))
	for i := range n {
		for c := range row {
			row[c] = f[c*n+i]
		}
		total := floats.LogSumExp(row)
		for c, x := range row {
			logs[c*n+i] = x - total
		}
	}
	return logs
}

func (s *softmax) fit(f []float64) (value float64, slope []float64) {
	n, logs := s.rows.Len(), s.logChances(f)
	slope = make([]float64, len(f))
	for at, log := range logs {
		w := s.rows.Weight(at % n)
		if slope[at] = -w * math.Exp(log); int(s.rows.Target.Values[at%n]) == at/n {
			value, slope[at] = value+w*log, slope[at]+w
		}
	}
	return value, slope
}

func (s *softmax) factor(ctx context.Context, k *linalg.Symmetric, f []float64) (logDet float64, err error) {
	n := s.rows.Len()
	s.chances = s.logChances(f)
	s.room.Zero()
	for c := range s.e {
		scale := make([]float64, n)
		for i := range scale {
			s.chances[c*n+i] = math.Exp(s.chances[c*n+i])
			scale[i] = math.Sqrt(s.rows.Weight(i) * s.chances[c*n+i])
		}
		root, err := factorScaled(ctx, s.e[c], k, scale)
		if err != nil {
			return 0, err
		}
		logDet += root.LogDet()
		if _, err := root.Inverse(ctx); err != nil { // into s.e[c]
			return 0, err
		}
		s.e[c].Scale(scale)
		s.room.Add(s.e[c], 1)
	}
	if s.root, err = s.room.Cholesky(ctx); err != nil {
		return 0, err
	}
	for _, w := range s.rows.Weights {
		logDet -= math.Log(w)
	}
	return logDet + s.root.LogDet(), nil
}

func (s *softmax) resist(v []float64) (product []float64) {
	n := s.rows.Len()
	total := make([]float64, n)
	for c, e := range s.e {
		product = append(product, e.MulVec(v[c*n:][:n])...)
		floats.Add(total, product[c*n:])
	}
	total = s.root.Solve(total)
	for c, e := range s.e {
		floats.Sub(product[c*n:][:n], e.MulVec(total))
	}
	return product
}

// covariances returns each row's posterior covariance among the classes, one matrix after another.
func (s *softmax) covariances(ctx context.Context, prior []float64, cross *linalg.Dense) ([]float64, error) {
	k := len(s.e)
	all, solved := make([]float64, len(prior)*k*k), make([]*linalg.Dense, k)
	for c, e := range s.e {
		solved[c] = linalg.NewDense(cross.Dims())
		if err := solved[c].AddProduct(ctx, 1, cross, e); err != nil {
			return nil, err
		}
		for i, explained := range solved[c].RowDots(cross) {
			all[(i*k+c)*k+c] = prior[i] - explained
		}
		if err := s.root.ForwardRows(ctx, solved[c]); err != nil {
			return nil, err
		}
		for d := range c + 1 {
			for i, shared := range solved[c].RowDots(solved[d]) {
				all[(i*k+c)*k+d] += shared
				all[(i*k+d)*k+c] = all[(i*k+c)*k+d]
			}
		}
	}
	return all, nil
}

func (s *softmax) sensitivity(ctx context.Context, k *linalg.Symmetric) (trace *linalg.Symmetric, pull []float64, err error) {
	n, classes := s.rows.Len(), len(s.e)
	whole, prior := linalg.Clone(k), k.Diagonal()
	pull = make([]float64, n*classes)
	for first := 0; first < n; first += leastBlock {
		last := min(n, first+leastBlock)
		covariances, err := s.covariances(ctx, prior[first:last], whole.Slice(first, last, 0, n))
		if err != nil {
			return nil, nil, err
		}
		for i := first; i < last; i++ {
			s.setPull(pull, i, covariances[(i-first)*classes*classes:])
		}
	}
	trace = linalg.NewSymmetric(n)
	for _, e := range s.e {
		trace.Add(e, 1)
		whole.Copy(e)
		if err := s.root.ForwardRows(ctx, whole); err != nil {
			return nil, nil, err
		}
		if err := trace.AddProduct(ctx, -1, whole, whole.T()); err != nil {
			return nil, nil, err
		}
	}
	return trace, pull, nil
}

// setPull sets −½ tr(Σ·∂W/∂f) for the classes of row i, whose posterior covariance is Σ.
func (s *softmax) setPull(pull []float64, i int, covariance []float64) {
	n, k := s.rows.Len(), len(s.e)
	chances, terms := make([]float64, k), make([]float64, k)
	for c := range chances {
		chances[c] = s.chances[c*n+i]
	}
	for c := range terms {
		terms[c] = covariance[c*k+c] - 2*floats.Dot(covariance[c*k:][:k], chances)
	}
	mean := floats.Dot(chances, terms)
	for c, term := range terms {
		pull[c*n+i] = -s.rows.Weight(i) * chances[c] * (term - mean) / 2
	}
}

// expectSoftmax sets p to the classes' mean chances, up to a factor, for normal outputs with doubt times the covariance.
// A class's chance is 1/(1 + Σ odds of each other class), and each of the odds is taken from the mean chance of that pair.
func expectSoftmax(p, means, covariance []float64, doubt float64) {
	k := len(p)
	for c := range p {
		p[c] = 1
		for d := range c {
			gap, variance := means[c]-means[d], doubt*max(0, covariance[c*k+c]+covariance[d*k+d]-2*covariance[c*k+d])
			behind := chance(-math.Abs(gap), variance) // the smaller chance, which keeps its digits
			odds := behind / (1 - behind)
			if gap < 0 {
				odds = 1 / odds
			}
			p[c], p[d] = p[c]+odds, p[d]+1/odds
		}
	}
	for c, odds := range p {
		p[c] = 1 / odds
	}
}
