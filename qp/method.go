package qp

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// A Method is a way to get near the optimum. SMO checks the result of any, and finishes what is left.
type Method int

// The methods.
const (
	// Automatic is SMO, which turns to Interior if it stalls on a problem that is small enough.
	Automatic Method = iota
	// SMO never does.
	SMO
	// Interior is the interior-point method. A step costs the cube of the rows
	// or, where K is X·Xᵀ, the rows times the square of X's columns.
	Interior
)

// approach moves β near the optimum before the first round.
func (s *solver) approach(ctx context.Context) error {
	if s.Method != Interior {
		return s.approachLinear(ctx)
	}
	solved, err := s.solveInterior(ctx)
	if err == nil && !solved {
		return data.Invalid("the interior-point solver needs a kernel that is positive semidefinite and finite on this data; use solver=smo")
	}
	return err
}

// An interior-point solve takes about as long as SMO does for one step per
// stepOperations of a single factorisation. It is not tried above rescueOperations, some seconds' worth.
const stepOperations, rescueOperations = 1000, 5e10

// patience returns the steps after which SMO counts as stalled: when it has
// cost as much as the interior-point method would, which at worst doubles the time.
func (s *solver) patience(ctx context.Context) int {
	n := float64(len(s.Rows))
	operations := n * n * (n/3 + 100)
	if s.thin() {
		width := float64(s.matrix.Factor().Width()) + 30
		operations = n * width * width
	}
	if s.Method != Automatic || operations > rescueOperations || s.interiorBytes() > job.Memory(ctx)/2 {
		return math.MaxInt
	}
	return min(s.stepLimit()/2, 100*len(s.Rows)+int(operations/stepOperations))
}

// rescue replaces β by the interior-point method's, if that finds one.
func (s *solver) rescue(ctx context.Context) error {
	if solved, err := s.solveInterior(ctx); !solved {
		return err
	}
	s.adopt()
	return s.useDouble(ctx)
}
