package libsvm

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A header holds the lines of a model file that come before its support vectors.
type header struct {
	kind                     Type
	kernel                   KernelSettings
	classes, total           int
	labels, counts           []int
	rho, probA, probB, marks []float64
	seen                     map[string]bool // by keyword
}

func readHeader(r *fieldReader) (*header, error) {
	h := &header{seen: map[string]bool{}}
	for !h.seen["SV"] {
		fields, err := r.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, data.Invalid("%s ends before the line SV; it is cut short, or not a LIBSVM model", r.source)
		case err != nil:
			return nil, err
		case h.seen[fields[0]]:
			return nil, r.invalid("%s is given twice", fields[0])
		}
		if err := h.set(r, fields[0], fields[1:]); err != nil {
			return nil, err
		}
		h.seen[fields[0]] = true
	}
	if err := h.check(); err != nil {
		return nil, data.Invalid("%s: %w", r.source, err)
	}
	return h, nil
}

func (h *header) set(r *fieldReader, key string, values []string) (err error) {
	if !h.seen["nr_class"] && slices.Contains([]string{"rho", "probA", "probB", "label", "nr_sv"}, key) {
		return r.invalid("%s comes before nr_class", key)
	}
	switch key {
	case "svm_type":
		h.kind, err = named[Type](r, key, values, typeNames)
	case "kernel_type":
		h.kernel.Type, err = named[KernelType](r, key, values, kernelNames)
	case "degree":
		h.kernel.Degree, err = only(r.integers(key, values, 1, 0))
	case "gamma":
		h.kernel.Gamma, err = only(r.numbers(key, values, 1))
	case "coef0":
		h.kernel.Coef0, err = only(r.numbers(key, values, 1))
	case "nr_class":
		h.classes, err = only(r.integers(key, values, 1, 1))
	case "total_sv":
		h.total, err = only(r.integers(key, values, 1, 0))
	case "rho":
		h.rho, err = r.numbers(key, values, pairCount(h.classes))
	case "probA":
		h.probA, err = r.numbers(key, values, pairCount(h.classes))
	case "probB":
		h.probB, err = r.numbers(key, values, pairCount(h.classes))
	case "prob_density_marks":
		h.marks, err = r.numbers(key, values, MarkCount)
	case "label":
		h.labels, err = r.integers(key, values, h.classes, math.MinInt32)
	case "nr_sv":
		h.counts, err = r.integers(key, values, h.classes, 0)
	case "SV":
		_, err = r.numbers(key, values, 0)
	default:
		err = r.invalid("%.40q is not a keyword of a LIBSVM model file", key)
	}
	return err
}

func named[T ~int](r *fieldReader, key string, values, names []string) (T, error) {
	name := strings.Join(values, " ")
	if k := slices.Index(names, name); k >= 0 {
		return T(k), nil
	}
	return 0, r.invalid("%s is %.40q; it must be one of %s", key, name, strings.Join(names, ", "))
}

func only[T any](values []T, err error) (value T, _ error) {
	if err == nil {
		value = values[0]
	}
	return value, err
}

// check reports missing lines, and lines that disagree.
func (h *header) check() error {
	classifier := h.kind.Task() == model.Classification
	for _, line := range []struct {
		key    string
		needed bool
	}{
		{"svm_type", true}, {"kernel_type", true}, {"nr_class", true}, {"total_sv", true}, {"rho", true},
		{"degree", h.kernel.hasDegree()}, {"gamma", h.kernel.hasGamma()}, {"coef0", h.kernel.hasCoef0()},
		{"label", classifier}, {"nr_sv", classifier}, {"probA", h.seen["probB"]}, {"probB", classifier && h.seen["probA"]},
	} {
		if line.needed && !h.seen[line.key] {
			return data.Invalid("the line %s is missing", line.key)
		}
	}
	sum := 0
	for _, count := range h.counts {
		sum += count
	}
	switch {
	case classifier && sum != h.total:
		return data.Invalid("nr_sv adds up to %d, but total_sv is %d", sum, h.total)
	case !classifier && h.classes != 2:
		return data.Invalid("nr_class is %d, but must be 2 for %s", h.classes, typeNames[h.kind])
	case h.classes == 1 && h.total > 0:
		return data.Invalid("a model of one class has no support vectors, but total_sv is %d", h.total)
	}
	return nil
}

// model returns all of the model but its expansion. It takes memory for total_sv rows, so those must have been read.
func (h *header) model() *Model {
	m := &Model{Type: h.kind, DensityMarks: h.marks}
	if h.kind.Task() == model.Classification {
		m.Labels = h.labels
		for class, count := range h.counts {
			m.Class = append(m.Class, slices.Repeat([]int{class}, count)...)
		}
	}
	switch {
	case h.probB != nil:
		m.Sigmoids = make([]calibrate.Sigmoid, len(h.probA))
		for p := range m.Sigmoids {
			m.Sigmoids[p] = calibrate.Sigmoid{Slope: -h.probA[p], Offset: -h.probB[p]}
		}
	case h.probA != nil:
		m.Sigma = &h.probA[0]
	}
	return m
}
