package data

import "github.com/kernfit/kernfit/internal/simd"

// A vote is led by the value that has more than half of the weight, if any has (Boyer and Moore, 1991).
// The vote on a part of the cells counts in that on all as its leader, with the lead as weight.
type vote struct{ leader, lead float64 }

func (v *vote) add(x, w float64) {
	if x == v.leader {
		v.lead += w
	} else if v.lead -= w; v.lead < 0 {
		v.leader, v.lead = x, -v.lead
	}
}

// leaders returns the leader of each column's vote.
func (m *Matrix) leaders(weights []float64) []float64 {
	votes, leaders := make([]vote, m.columns), make([]float64, m.columns)
	if m.IsSparse() {
		m.voteSparse(votes, weights)
	} else {
		m.voteStretches(votes, weights)
	}
	for j, v := range votes {
		leaders[j] = v.leader
	}
	return leaders
}

func (m *Matrix) voteStretches(votes []vote, weights []float64) {
	n := stretchRows(m.columns) * m.columns
	parts := inParts(m, func(from, to int) [2][]float64 {
		leaders, leads := make([]float64, n), make([]float64, n)
		for cells, w := range m.stretches(weights, from, to) {
			simd.Vote(cells, w, leaders, leads)
		}
		return [2][]float64{leaders, leads}
	})
	for _, part := range parts {
		for k, leader := range part[0] {
			votes[k%m.columns].add(leader, part[1][k])
		}
	}
}

// voteSparse reads only the columns' numbers where each is at least half zero, as those of text are.
func (m *Matrix) voteSparse(votes []vote, weights []float64) {
	stored, total, contested := make([]float64, m.columns), totalWeight(weights, m.rows), false
	for i := range m.rows {
		_, index := m.row(i)
		for _, j := range index {
			stored[j] += weightOf(weights, i)
		}
	}
	for j, w := range stored {
		votes[j].lead, contested = total-w, contested || 2*w > total
	}
	for i := 0; contested && i < m.rows; i++ {
		values, index := m.row(i)
		for k, j := range index {
			votes[j].add(values[k], weightOf(weights, i))
		}
	}
}
