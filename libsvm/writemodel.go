package libsvm

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// Write writes the model file. The Range is no part of it.
func (m *Model) Write(ctx context.Context, w io.Writer) error {
	if err := m.Check(); err != nil {
		return err
	}
	settings, err := describe(m.Expansion.Kernel)
	if err != nil {
		return err
	}
	if _, err := w.Write(m.header(settings)); err != nil {
		return err
	}
	rows, k := m.Expansion.Rows, m.classCount()
	class := m.Class
	if m.Type.Task() != model.Classification {
		class = make([]int, rows.Len())
	}
	order := sortedPositions(class)
	return writeLines(ctx, w, rows.Len(), rows.X.Stored()+k*rows.Len(), func(line []byte, n int) []byte {
		i := order[n]
		for other := range k {
			if other != class[i] {
				line = appendField(line, m.Expansion.Coefficients.Row(pairNumber(k, class[i], other)).At(i))
			}
		}
		if settings.Type == Precomputed {
			return appendField(append(line, "0:"...), float64(rows.ID(i)+1))
		}
		return appendPairs(line, rows.X.Row(i), firstIndex(rows))
	})
}

// sortedPositions returns the positions of values in the order that sorts them, equal ones as they come.
func sortedPositions(values []int) []int {
	order := data.Positions[int](0, len(values))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[a], values[b]), a-b) })
	return order
}

func (m *Model) header(s KernelSettings) []byte {
	text := fmt.Appendf(nil, "svm_type %s\nkernel_type %s\n", typeNames[m.Type], kernelNames[s.Type])
	if s.hasDegree() {
		text = appendList(text, "degree", s.Degree)
	}
	if s.hasGamma() {
		text = appendList(text, "gamma", s.Gamma)
	}
	if s.hasCoef0() {
		text = appendList(text, "coef0", s.Coef0)
	}
	text = appendList(text, "nr_class", m.classCount())
	text = appendList(text, "total_sv", m.Expansion.Rows.Len())
	text = appendList(text, "rho", negated(m.Expansion.Bias)...)
	switch {
	case m.Type.Task() == model.Classification:
		text = m.appendClasses(text)
	case m.Sigma != nil:
		text = appendList(text, "probA", *m.Sigma)
	case m.DensityMarks != nil:
		text = appendList(text, "prob_density_marks", m.DensityMarks...)
	}
	return append(text, "SV\n"...)
}

func (m *Model) appendClasses(text []byte) []byte {
	text = appendList(text, "label", m.Labels...)
	if m.Sigmoids != nil {
		var a, b []float64
		for _, s := range m.Sigmoids {
			a, b = append(a, -s.Slope), append(b, -s.Offset)
		}
		text = appendList(appendList(text, "probA", a...), "probB", b...)
	}
	counts := make([]int, len(m.Labels))
	for _, class := range m.Class {
		counts[class]++
	}
	return appendList(text, "nr_sv", counts...)
}

func negated(values []float64) []float64 {
	out := make([]float64, len(values))
	for k, x := range values {
		out[k] = -x
	}
	return out
}
