package calibrate

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

func (c Calibrate) wantsThreshold() bool { return c.Precision != 0 || c.Recall != 0 }

func (c Calibrate) checkDecision() error {
	switch {
	case (len(c.Cost) > 0 || c.Positive != "") && c.Task() != model.Classification:
		return data.Invalid("calibrate: cost and positive are for classification, but this is a %s model", c.Task())
	case (len(c.Cost) > 0 && c.wantsThreshold()) || (c.Precision != 0 && c.Recall != 0):
		return data.Invalid("calibrate: cost, precision and recall each set the labels; give one of them")
	case c.Positive != "" && !c.wantsThreshold():
		return data.Invalid("calibrate: positive names the class of a precision or a recall; give one of them")
	}
	for _, key := range slices.Sorted(maps.Keys(c.Cost)) {
		if cost := c.Cost[key]; !finite(cost) || cost < 0 {
			return data.Invalid("calibrate: the cost of %s is %v; it must be finite and not negative", key, cost)
		}
	}
	return nil
}

// A rule gives each class a merit from the probabilities p. The label has the largest.
type rule func(merit, p []float64)

func (m *Model) rule() (rule, error) {
	switch {
	case len(m.Settings.Cost) > 0:
		return m.costRule()
	case m.Settings.wantsThreshold():
		return m.thresholdRule()
	}
	return func(merit, p []float64) { copy(merit, p) }, nil
}

// costRule gives each class minus the expected cost of choosing it.
func (m *Model) costRule() (rule, error) {
	k := len(m.Classes)
	cost, err := m.Costs()
	return func(merit, p []float64) {
		for b := range merit {
			merit[b] = -floats.Dot(cost[b*k:(b+1)*k], p)
		}
	}, err
}

// Costs returns what Cost makes it cost to choose class b for a row of class a, at b·k + a for k classes.
func (m *Model) Costs() ([]float64, error) {
	k := len(m.Classes)
	cost := slices.Repeat([]float64{1}, k*k)
	// "a" sorts before "a>b", so the narrower key wins.
	for _, key := range slices.Sorted(maps.Keys(m.Settings.Cost)) {
		actual, chosen, err := m.mistakes(key)
		if err != nil {
			return nil, err
		}
		for b := range k {
			if chosen == anyClass || chosen == b {
				cost[b*k+actual] = m.Settings.Cost[key]
			}
		}
	}
	for c := range k {
		cost[c*k+c] = 0
	}
	return cost, nil
}

// PositiveClass returns the position in Classes of the class that a precision or a recall is for, or −1.
func (m *Model) PositiveClass() int { return m.find(m.Settings.Positive) }

const anyClass = -1

// mistakes reads a key of Cost. Class names may hold ">" themselves, as ">50K" does.
func (m *Model) mistakes(key string) (actual, chosen int, err error) {
	if actual = m.find(key); actual >= 0 {
		return actual, anyClass, nil
	}
	for at, r := range key {
		if r != '>' {
			continue
		}
		if actual, chosen = m.find(key[:at]), m.find(key[at+1:]); actual >= 0 && chosen >= 0 && actual != chosen {
			return actual, chosen, nil
		}
	}
	return 0, 0, data.Invalid(`calibrate: the cost %q names neither a class nor a mistake "a>b"; the classes are %s`, key, strings.Join(m.Classes, ", "))
}

// find returns the position of the class that a user's word names, or −1.
func (m *Model) find(name string) int {
	_, class := metrics.TrueClasses(m.Classes, &data.Target{Labels: []string{name}})
	if class[0] >= len(m.Classes) {
		return -1
	}
	return class[0]
}

// thresholdRule puts the positive class first where it reaches the threshold, and last elsewhere.
func (m *Model) thresholdRule() (rule, error) {
	positive := m.PositiveClass()
	if positive < 0 {
		return nil, data.Invalid("calibrate: positive is %q; it must name the class that the precision or recall is for, one of %s",
			m.Settings.Positive, strings.Join(m.Classes, ", "))
	}
	return func(merit, p []float64) {
		copy(merit, p)
		if p[positive] >= m.Threshold {
			merit[positive] += 2
		} else {
			merit[positive] -= 2
		}
	}, nil
}

// fitThreshold sets the threshold from the held-out probabilities of the positive class.
func (m *Model) fitThreshold(ctx context.Context, examples [][]example) error {
	positive := m.PositiveClass()
	samples := make([]sample, len(examples))
	par.For(len(examples), func(c int) {
		probe, p := m.prober(), make([]float64, len(examples))
		for _, e := range examples[c] {
			if ctx.Err() == nil && (c == positive || m.Settings.Precision != 0) && e.scores.knows(positive) {
				probe(p, e.scores, e.row)
				samples[c] = append(samples[c], observation{value: p[positive], weight: e.weight, positive: c == positive})
			}
		}
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(samples[positive]) == 0 {
		return data.Invalid("calibrate: class %s has no held-out row to set a threshold by", m.Settings.Positive)
	}
	if m.Settings.Precision != 0 {
		return m.fitPrecision(slices.Concat(samples...))
	}
	var enough bool
	if m.Threshold, enough = samples[positive].lowerBound(1 - m.Settings.Recall); !enough {
		job.Notice(ctx, "a recall of %v takes %d held-out rows of class %s to assure, and there are %d; it may be lower",
			m.Settings.Recall, rowsNeeded(1-m.Settings.Recall), m.Settings.Positive, len(samples[positive]))
	}
	return nil
}

// fitPrecision takes the lowest threshold that would keep the precision if the
// next row were a false positive, which bounds the expected share of false
// positives as in Barber and Candès (2015).
func (m *Model) fitPrecision(s sample) error {
	slices.SortStableFunc(s, func(a, b observation) int { return cmp.Compare(b.value, a.value) })
	var right, all, highest float64
	found := false
	for k, o := range s {
		if all += o.weight; o.positive {
			right += o.weight
		}
		if k+1 < len(s) && s[k+1].value == o.value {
			continue
		}
		precision := right / (all + 1)
		if highest = max(highest, precision); precision >= m.Settings.Precision {
			m.Threshold, found = o.value, true
		}
	}
	if !found {
		return data.Invalid("calibrate: no threshold gives class %s a precision of %v on held-out rows; ask for at most %v, or improve the model",
			m.Settings.Positive, m.Settings.Precision, math.Floor(highest*1000)/1000)
	}
	return nil
}
