package gp

import (
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// The search for a series starts near its peak, and so needs fewer starts, rows and digits than one for any kernel.
// On generated series, 2,000 rows and the usual tolerance took twice the time and forecast no better.
const (
	seriesRestarts, seriesRows, seriesTolerance = 2, 1500, 0.05
	// guessSpread is the standard deviation of the prior of a guess's logarithm.
	guessSpread = 1
)

// startSeries is start with the [seriesKernel], whose numbers, but for the calendar's periods, are guesses to learn from.
func (t *training) startSeries(clock int, variance float64, noise kernel.Parameter) error {
	err := t.start(seriesKernel(t.rows, clock, variance), variance, noise)
	for i := range t.parameters {
		if p := &t.parameters[i]; p.Fixed && p.Column == "" && (p.Name == "length" || p.Name == "factor") {
			p.Fixed, t.guessed = false, append(t.guessed, i)
		}
	}
	return err
}

// separateSeries returns a start at which rows that differ in the other inputs have little in common, as numbered shops do.
func (s *search) separateSeries() []point {
	const shorter = 0.05
	if s.guessed == nil || s.rows.X.Width() == 1 {
		return nil
	}
	x := s.origin()
	for i, a := range s.axes {
		if a.Name == "length" && a.Column != "" {
			x[i] = a.coordinate(a.level(shorter * a.Value))
		}
	}
	return []point{{x: x}}
}

// seriesKernel is the default for rows that are taken in time, and whose target has the given variance:
//
//	line + bends + random walk + brief departures + Σ season·change
//
// A term that is not needed learns a factor near 0. Only that of the bends has a prior, since a trend that was
// straight so far may not stay so. Other inputs add their own effect, and rows that differ in them may each follow a series of their own.
func seriesKernel(d *data.Set, clock int, variance float64) kernel.Kernel {
	s := newSeries(d, clock)
	long := kernel.Tidy(4 * s.span)
	terms := []kernel.Kernel{
		kernel.Rescale{Kernel: kernel.Linear{}},
		kernel.Scaled{Kernel: kernel.Matern{Nu: 1.5, Length: long}, Factor: kernel.Tidy(variance)},
		kernel.Laplace{Length: long},
		kernel.Laplace{Length: kernel.Tidy(math.Sqrt(s.span * s.step))},
	}
	for _, period := range s.periods() {
		change := kernel.Matern{Nu: 1.5, Length: long}
		terms = append(terms, kernel.Product{Factors: []kernel.Kernel{kernel.Periodic{Period: period, Length: 1}, change}})
	}
	if d.X.Width() == 1 {
		return kernel.Sum{Terms: terms}
	}
	const mostLengths = 20 // beyond that, a length for each column takes too long to learn
	others := kernel.On{Kernel: kernel.RBF{}, Columns: inputsBeside(d, clock)}
	if d.X.Width() <= mostLengths {
		others.Kernel = kernel.ARD{}
	}
	inTime := kernel.On{Kernel: kernel.Sum{Terms: terms}, Columns: []string{d.ColumnName(clock)}}
	return kernel.Sum{Terms: []kernel.Kernel{others, kernel.Product{Factors: []kernel.Kernel{inTime, others}}}}
}

// inputsBeside names the other columns, with one name for all that a category or a text was encoded as.
func inputsBeside(d *data.Set, clock int) (names []string) {
	for j, column := range d.Columns {
		name := column.Name
		if at := strings.IndexAny(name, "=:~"); d.IsCode(j) && at > 0 {
			name = name[:at]
		} else if d.IsCode(j) {
			name = strings.TrimSuffix(name, " is unseen")
		}
		if j != clock && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// withoutIdle returns a learned [seriesKernel] without the terms whose factors are lost in the noise. The line stays.
func withoutIdle(k kernel.Kernel, noise float64) kernel.Kernel {
	const idle = 0.01
	switch k := k.(type) {
	case kernel.On:
		return k.WithInner(withoutIdle(k.Kernel, noise))
	case kernel.Composite:
		var parts []kernel.Kernel
		for i, part := range k.Parts() {
			if term, scaled := part.(kernel.Scaled); i == 0 || !scaled || term.Factor > idle*noise {
				parts = append(parts, withoutIdle(part, noise))
			}
		}
		if _, isSum := k.(kernel.Sum); isSum && len(parts) == 1 {
			return parts[0]
		}
		return k.WithParts(parts)
	}
	return k
}
