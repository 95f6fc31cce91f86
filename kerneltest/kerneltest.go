// Package kerneltest checks that a kernel is fit for use in models. Every
// built-in kernel passes it, and it serves equally for your own.
package kerneltest

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// Options says what to check a kernel on, and what to expect of it. The zero value asks the most.
type Options struct {
	// Data holds rows from the kernel's domain; a hundred are plenty. Nil stands
	// for generated rows of five columns: real, sparse, and small whole numbers.
	Data *data.Set
	// Indefinite excuses a kernel, such as tanh, whose matrix may have negative eigenvalues.
	Indefinite bool
}

// rounding is the error allowed in float64, as a share of the largest value.
const rounding = 1e-10

// Check returns an error that lists every fault it finds in k: values that are
// not finite or not symmetric, a negative eigenvalue, another value for the same
// row stored sparsely, defaults that do not stay put, a wrong gradient, and a vector path that
// disagrees with Eval. Passing is evidence that k is a Mercer kernel, and no proof.
//
//	if err := kerneltest.Check(MyKernel{}, kerneltest.Options{}); err != nil {
//		t.Fatal(err)
//	}
func Check(k kernel.Kernel, options Options) error {
	if k == nil {
		return errors.New("kerneltest: there is no kernel")
	}
	if options.Data != nil {
		return checkOn(k, options.Data, options)
	}
	for _, s := range samples {
		if err := checkOn(k, s.generate(), options); err != nil {
			return fmt.Errorf("on %s:\n%w", s.name, err)
		}
	}
	return nil
}

// A trial is a resolved kernel, some rows, and what Eval gives for each pair of them.
type trial struct {
	kernel  kernel.Kernel
	rows    *data.Set
	values  *mat.Dense
	largest float64
}

func checkOn(k kernel.Kernel, d *data.Set, options Options) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if _, err := d.ForTraining(false); err != nil {
		return err
	}
	if k, err = kernel.Resolve(k, d); err != nil {
		return err
	}
	t := &trial{kernel: k, rows: d, values: mat.NewDense(d.Len(), d.Len(), nil)}
	for i := range d.Len() {
		for j := range d.Len() {
			value := k.Eval(d.Row(i), d.Row(j))
			if math.IsNaN(value) || math.IsInf(value, 0) {
				return fmt.Errorf("values: rows %d and %d give %v", i+1, j+1, value)
			}
			t.values.Set(i, j, value)
			t.largest = max(t.largest, math.Abs(value))
		}
	}
	if err := t.compare("symmetry: the other order", rounding, t.values.T().At); err != nil {
		return err
	}
	failures := []error{t.storage(), t.defaults(), t.engine(), t.gradient()}
	if !options.Indefinite {
		failures = append(failures, t.definiteness())
	}
	return errors.Join(failures...)
}

// compare reports the first pair of rows for which another way gives another value.
func (t *trial) compare(way string, tolerance float64, other func(i, j int) float64) error {
	for i := range t.rows.Len() {
		for j := range t.rows.Len() {
			if got, want := other(i, j), t.values.At(i, j); !(math.Abs(got-want) <= tolerance*t.largest) {
				return fmt.Errorf("%s gives %v for rows %d and %d, where Eval gave %v", way, got, i+1, j+1, want)
			}
		}
	}
	return nil
}

func (t *trial) storage() error {
	return t.compare("storage: a sparse row with a dense one", rounding, func(i, j int) float64 {
		x, y := t.rows.Row(i), t.rows.Row(j)
		x.Vector = nonZeros(x.Vector)
		y.Vector = data.Vector{Values: y.Dense(make([]float64, t.rows.X.Width()))}
		return t.kernel.Eval(x, y)
	})
}

// defaults checks that complete settings give the same kernel again.
func (t *trial) defaults() error {
	again, err := kernel.Resolve(t.kernel, t.rows)
	if err != nil {
		return fmt.Errorf("defaults: the resolved kernel is refused: %w", err)
	}
	return t.compare("defaults: resolving again", 0, func(i, j int) float64 { return again.Eval(t.rows.Row(i), t.rows.Row(j)) })
}

func (t *trial) definiteness() error {
	var eigen mat.EigenSym
	n := t.rows.Len()
	if !eigen.Factorize(mat.NewSymDense(n, t.values.RawMatrix().Data), false) {
		return errors.New("definiteness: the eigenvalues could not be found")
	}
	if ascending := eigen.Values(nil); ascending[0] < -rounding*float64(n)*t.largest {
		return fmt.Errorf("definiteness: the kernel matrix has eigenvalues from %.3g to %.3g", ascending[0], ascending[n-1])
	}
	return nil
}
