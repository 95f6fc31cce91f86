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
	// Automatic is SMO, which turns to an active-set method where that is faster,
	// and to Interior if it stalls on a problem that is small enough.
	Automatic Method = iota
	// SMO never does.
	SMO
	// Interior is the interior-point method. A step costs the cube of the rows
	// or, where K is X·Xᵀ, the rows times the square of X's columns. Of many
	// rows it takes only those that Automatic does not find pressed against a bound.
	Interior
)

// approach moves β near the optimum before the first round.
func (s *solver) approach(ctx context.Context) error {
	if s.Method != Interior {
		return s.approachLinear(ctx)
	}
	return s.requireInterior(ctx, nil)
}

// requireInterior is solveInterior where the user has asked for it. X·Xᵀ is never at fault, so there SMO takes over.
func (s *solver) requireInterior(ctx context.Context, near []float64) error {
	solved, err := s.solveInterior(ctx, near)
	if err == nil && !solved && s.matrix.Factor() == nil {
		return data.Invalid("the interior-point solver needs a kernel that is positive semidefinite and finite on this data; use solver=smo")
	}
	return err
}

// pivotSteps is the time of a pivot with a basis of the given size, in steps of SMO.
func pivotSteps(size int) int { return 8 + size/2 }

// Measured on generated problems of 20 to 1,200 free variables, with C from 10 to 10⁵.
const (
	// largestBasis is where a factor is far too large for the processor's caches.
	largestBasis = 1500
	// Pivots begin when SMO has lost leastLoss steps against them, and lossPerEntry for each entry of the first H.
	leastLoss, lossPerEntry = 4000, 0.15
	// lastingShare of the variables that SMO frees or binds would have needed a pivot. It undoes the rest later.
	lastingShare = 0.3
)

// considerPivoting turns from SMO to a pivoter if it is time.
func (s *solver) considerPivoting() {
	free := s.free()
	if s.pivoter != nil || s.Method == SMO || free > largestBasis*9/10 || s.lost < leastLoss+lossPerEntry*float64(free*free) {
		return
	}
	s.pivoter = &pivoter{basis: basis{engine: s.engine}}
	for group := range s.groups() {
		s.pivoter.variables = s.appendFree(s.pivoter.variables, s.active[group].variables, group)
	}
}

// improve gives the working set to SMO or to the pivoter, and keeps the account between them.
func (s *solver) improve(ctx context.Context, violation, stop float64) (steps int, err error) {
	w := &s.working
	if s.pivoter != nil {
		return s.pivoter.improve(ctx, w, violation, stop)
	}
	steps, err = s.engine.improve(ctx, w, violation, stop)
	changes := 0
	for k, v := range w.variables {
		if v >= 0 && w.freedom(k) != s.freedom[v]&free {
			changes++
		}
	}
	s.lost = max(0, s.lost+float64(steps)-lastingShare*float64(changes*pivotSteps(s.free())))
	return steps, err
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
	if solved, err := s.solveInterior(ctx, nil); !solved {
		return err
	}
	s.adopt()
	return s.useDouble(ctx)
}
