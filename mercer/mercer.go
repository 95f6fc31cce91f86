// Package mercer answers whether a function is a Mercer kernel: whether
// Σ cᵢcⱼ·k(xᵢ, xⱼ) ≥ 0 for all points xᵢ and numbers cᵢ.
//
// A "no" comes with the points, the frequency or the coefficient that show it. A
// "yes" is a proof where it follows from a theorem, and otherwise only evidence.
package mercer

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A Report is the answer, and what each test found.
type Report struct {
	// Kernel is the one that was checked, with nothing left out.
	Kernel kernel.Kernel
	// Valid is the answer. Proof says that it is certain, and not only evidence.
	Valid, Proof bool
	// Findings has an entry for each test that applies.
	Findings []Finding

	subject *subject
}

// A Test is one way to examine a kernel.
type Test string

// The tests.
const (
	Construction Test = "construction" // it is made of known kernels by rules that keep them so
	Data         Test = "data"         // the eigenvalues of its matrix on the given rows
	Points       Test = "points"       // the same on generated points, at many scales
	Fourier      Test = "fourier"      // the transform of a function of x − y
	Taylor       Test = "taylor"       // the series of a function of x·y
)

// A Finding is the result of one test. Each field after Detail is set only by a failure that it shows.
type Finding struct {
	Test   Test   `json:"test"`
	Passed bool   `json:"passed"`
	Proof  bool   `json:"proof"`
	Detail string `json:"detail"`

	Witness *Witness `json:"witness,omitempty"`
	// Frequency is in radians per unit of a column, and Order is the power of x·y.
	// Value is the transform or the coefficient there.
	Frequency *float64 `json:"frequency,omitempty"`
	Order     *int     `json:"order,omitempty"`
	Value     float64  `json:"value,omitempty"`
}

// A Witness is some points, and coefficients c of norm 1 with Σ cᵢcⱼ·k(xᵢ, xⱼ) = Sum, which is negative.
type Witness struct {
	// Places names the points where they are rows of the data. Otherwise Points holds them.
	Places       []string    `json:"places,omitempty"`
	Points       [][]float64 `json:"points,omitempty"`
	Coefficients []float64   `json:"coefficients"`
	Sum          float64     `json:"sum"`
}

// Check examines k on the rows of d, and on other points with their columns.
// The rows also give the values that k leaves out. d may be nil.
func Check(ctx context.Context, k kernel.Kernel, d *data.Set) (*Report, error) {
	s, err := newSubject(k, d)
	if err != nil {
		return nil, err
	}
	r := &Report{Kernel: s.kernel, subject: s}
	for _, test := range []func(context.Context) (*Finding, error){s.construction, s.onRows, s.onPoints, s.fourier, s.taylor} {
		finding, err := test(ctx)
		if err != nil {
			return nil, err
		}
		if finding != nil {
			r.Findings = append(r.Findings, *finding)
		}
	}
	r.Valid = !slices.ContainsFunc(r.Findings, func(f Finding) bool { return !f.Passed })
	r.Proof = slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Proof && f.Passed == r.Valid })
	if len(r.Findings) == 0 && ctx.Err() == nil {
		return nil, data.Invalid("the kernel has no finite values on any generated points; give some rows from its domain")
	}
	return r, ctx.Err()
}

// String gives the answer in a sentence.
func (r *Report) String() string {
	answer, certainty := "not a Mercer kernel", "evidence only"
	if r.Valid {
		answer = "a Mercer kernel"
	}
	if r.Proof {
		certainty = "proof"
	}
	return fmt.Sprintf("%s (%s)", answer, certainty)
}
