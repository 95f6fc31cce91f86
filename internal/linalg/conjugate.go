package linalg

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// A Map is a linear map. It leaves x as it is, and its next call may overwrite the result.
type Map func(ctx context.Context, x []float64) ([]float64, error)

// Conjugate solves A·x = b by the preconditioned conjugate gradients of
// Hestenes and Stiefel (1952), for a positive definite A.
type Conjugate struct {
	// Apply is A, and Precondition is a positive definite map near A⁻¹, or nil.
	Apply, Precondition Map
	// Systems is the number of right-hand sides, which lie one after another in
	// each vector, so that one call of a map serves all. It defaults to 1.
	Systems int
	// Goal is the size of a system's residual r at which it is solved: ‖r‖, or
	// with Energy √(r·Precondition(r)), which is near the error in A's norm.
	Goal   float64
	Energy bool
	// Steps is the most steps to take.
	Steps int
	// Worthwhile, if set, is asked before each step whether to go on.
	Worthwhile func(sofar Solution) bool
}

// A Solution is where conjugate gradients stopped. They reached their goal if Residual is within it.
type Solution struct {
	X        []float64
	Residual float64 // the size of the largest
	Steps    int
}

// ErrIndefinite says that conjugate gradients met a direction in which their matrix is not positive.
var ErrIndefinite = errors.New("the matrix is not positive definite")

// Solve starts from 0. With [ErrIndefinite] it also returns how far it came.
func (c Conjugate) Solve(ctx context.Context, b []float64) (Solution, error) {
	s, r, direction := Solution{X: make([]float64, len(b))}, slices.Clone(b), make([]float64, len(b))
	energies := slices.Repeat([]float64{math.Inf(1)}, max(1, c.Systems))
	part := func(x []float64, k int) []float64 { return x[k*len(b)/len(energies):][:len(b)/len(energies)] }
	for ; ; s.Steps++ {
		z, err := c.precondition(ctx, r)
		if err != nil {
			return s, err
		}
		s.Residual = 0
		for k := range energies {
			s.Residual = max(s.Residual, c.turn(part(direction, k), part(r, k), part(z, k), &energies[k]))
		}
		if !(s.Residual > c.Goal) || s.Steps == c.Steps || (c.Worthwhile != nil && !c.Worthwhile(s)) {
			return s, nil
		}
		image, err := c.Apply(ctx, direction)
		if err != nil {
			return s, err
		}
		for k, energy := range energies {
			if energy == 0 {
				continue
			}
			curvature := simd.Dot(part(direction, k), part(image, k))
			if !(curvature > 0) {
				return s, ErrIndefinite
			}
			simd.AddScaled(part(s.X, k), part(direction, k), energy/curvature)
			simd.AddScaled(part(r, k), part(image, k), -energy/curvature)
		}
	}
}

func (c Conjugate) precondition(ctx context.Context, r []float64) ([]float64, error) {
	if c.Precondition == nil || ctx.Err() != nil {
		return r, ctx.Err()
	}
	return c.Precondition(ctx, r)
}

// turn updates one system's direction and its energy r·z, and returns the size
// of its residual. A system that is solved gets zeros for both.
func (c Conjugate) turn(direction, r, z []float64, energy *float64) (size float64) {
	previous := *energy
	*energy = max(0, simd.Dot(r, z))
	if size = math.Sqrt(*energy); !c.Energy {
		size = math.Sqrt(simd.Dot(r, r))
	}
	if size <= c.Goal || previous == 0 {
		*energy = 0
		clear(direction)
		return size
	}
	for i, ratio := 0, *energy/previous; i < len(z); i++ {
		direction[i] = z[i] + ratio*direction[i]
	}
	return size
}
