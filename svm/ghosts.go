package svm

import (
	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/qp"
)

// holdGhosts keeps at 0 the coefficients of the last rows, which stand for those that a [cascade] has left out.
func (r *run) holdGhosts(p *qp.Problem) {
	for v := 0; r.ghosts > 0 && v < len(p.Upper); v++ {
		if int(p.Rows[v%len(p.Rows)]) >= r.Len()-r.ghosts {
			p.Lower[v], p.Upper[v] = 0, 0
		}
	}
}

// feasible reports whether the other rows can make up every machine's fixed sums.
func (r *run) feasible() bool {
	for k := range r.machines {
		p := r.build(k, qp.Problem{}).Problem
		r.holdGhosts(&p)
		ends := []int{0, len(p.Upper)}
		if len(p.Sums) == 2 {
			ends = []int{0, p.Split, len(p.Upper)}
		}
		for g, sum := range p.Sums {
			if sum < floats.Sum(p.Lower[ends[g]:ends[g+1]]) || sum > floats.Sum(p.Upper[ends[g]:ends[g+1]]) {
				return false
			}
		}
	}
	return true
}
