// Package kernel defines kernels: functions k(x, y) that measure how alike two rows are.
//
// A kernel needs one method, Eval, and then works in every model. The other
// interfaces here are optional. They give it defaults, or put it on the vector path.
package kernel

import (
	"math"

	"github.com/kernfit/kernfit/data"
)

// A Kernel is a symmetric function of two rows. It must be safe for concurrent use.
// One that leaves out a setting has values only after [Resolve].
type Kernel interface {
	Eval(x, y data.Row) float64
}

// Func makes a kernel of a function.
type Func func(x, y data.Row) float64

// Eval returns f(x, y).
func (f Func) Eval(x, y data.Row) float64 { return f(x, y) }

// A Resolver is a kernel with parameters to check, or to compute from the data where they are left out.
type Resolver interface {
	Kernel
	// Resolve returns the kernel with nothing left out, for the training rows d.
	Resolve(d *data.Set) (Kernel, error)
}

// An Embedding is a kernel that maps each row and then applies another kernel:
// k(x, y) = inner(φ(x), φ(y)). The engine maps each row once.
type Embedding interface {
	Kernel
	// Embed returns φ of each row of d, a set that passes its Check.
	Embed(d *data.Set) (*data.Set, error)
	// Inner returns the kernel on the mapped rows.
	Inner() Kernel
	// WithInner returns the same map in front of another kernel, which is nil or like Inner's.
	WithInner(inner Kernel) Kernel
}

// A Restricted kernel is defined for some rows only. The engine checks both training rows and new ones.
type Restricted interface {
	Kernel
	// CheckRows reports the first row of d that is outside the kernel's domain.
	CheckRows(d *data.Set) error
}

// maxHollowWidth bounds what defaults and solvers spend on empty columns: they keep some numbers for each.
const maxHollowWidth = 1 << 24

// Resolve checks k and fills in what it leaves out from the training rows d.
// A nil kernel stands for RBF{}.
func Resolve(k Kernel, d *data.Set) (Kernel, error) {
	if k == nil {
		k = RBF{}
	}
	if err := d.Check(); err != nil {
		return nil, err
	}
	if d.X.Width() > maxHollowWidth && d.X.IsHollow() {
		return nil, data.Invalid("the rows have %d columns, most of them empty, and a kernel takes up to %d such; put the estimator in a pipeline.Pipeline, which drops the empty ones", d.X.Width(), maxHollowWidth)
	}
	if _, numeric := k.(Formula); numeric {
		if err := checkNumeric(d); err != nil {
			return nil, err
		}
	}
	if r, ok := k.(Resolver); ok {
		return r.Resolve(d)
	}
	return k, Check(k)
}

// Narrow returns d without its empty columns, and those that it kept, where they are so many that work must not go by the
// width and k takes no notice of them. Otherwise it returns d and nil. Factors for all would be too many, so the rows are not rescaled.
func Narrow(k Kernel, d *data.Set) (narrow *data.Set, used []int) {
	f, byValue := k.(Formula)
	if d.Columns != nil || !d.X.IsHollow() || d.X.Stored() == 0 || (k != nil && (!byValue || f.Form().Of > SquaredDistance)) {
		return d, nil
	}
	used = d.X.UsedColumns()
	narrow = d.WithX(d.X.Select(used), nil)
	narrow.Prepared = true
	return narrow, used
}

// Check reports a kernel that lacks a part, as one from a damaged file may.
func Check(k Kernel) error {
	for _, inner := range inside(k) {
		if err := Check(inner); err != nil {
			return err
		}
	}
	if f, isFunc := k.(Func); k == nil || isFunc && f == nil {
		return data.Invalid("the kernel is missing")
	}
	return nil
}

func checkNumeric(d *data.Set) error {
	switch err := d.Check(); {
	case err != nil:
		return err
	case len(d.Text) > 0:
		return data.Invalid("column %s holds text, and this kernel takes numbers; encode it first, as a pipeline does", d.Text[0].Name)
	case d.X.Width() == 0:
		return data.Invalid("this kernel takes numbers, and there is no numeric column")
	}
	return nil
}

// checkPositive accepts a finite value above 0, or the 0 of one that is left out.
func checkPositive(kernel, name string, value float64) error {
	if !(value >= 0) || math.IsInf(value, 1) {
		return data.Invalid("%s: %s is %v; it must be a finite number above 0", kernel, name, value)
	}
	return nil
}
