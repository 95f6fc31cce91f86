package gp

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// An axis is a parameter that is learned. Its level is its logarithm if it is
// positive, and else its value. The optimiser moves a coordinate x without
// bounds, for the level middle + half·sin(x/half), so an optimum on a bound is a smooth one.
type axis struct {
	kernel.Parameter
	// position is that among all parameters. Ordinal counts those of its name from 1, with all of an ARD as one.
	position, ordinal int
	// centre and spread are the mean and standard deviation of the level's prior. Without one, spread is 0.
	centre, spread float64
	// slack is added to the spread of the prior that [space.guided] gives.
	slack float64
}

func (a axis) level(value float64) float64 {
	if a.Positive {
		return math.Log(value)
	}
	return value
}

func (a axis) interval() (middle, half float64) {
	low, high := a.level(a.Low), a.level(a.High)
	return (low + high) / 2, (high - low) / 2
}

// coordinate stays a little inside the bounds, where the slope is not 0.
func (a axis) coordinate(level float64) float64 {
	const inside = 0.98
	middle, half := a.interval()
	return half * math.Asin(min(max((level-middle)/half, -inside), inside))
}

// at returns the level at a coordinate, and its derivative.
func (a axis) at(x float64) (level, slope float64) {
	middle, half := a.interval()
	sin, cos := math.Sincos(x / half)
	return middle + half*sin, cos
}

// value returns the value at a level, and its derivative.
func (a axis) value(level float64) (value, slope float64) {
	if a.Positive {
		return math.Exp(level), math.Exp(level)
	}
	return level, 1
}

// A space holds all parameters, and an axis for each that is learned.
type space struct {
	start []float64
	axes  []axis
}

func newSpace(parameters []kernel.Parameter, bounds, priors map[string][]float64) (space, error) {
	s, counts, columns := space{start: kernel.Values(parameters)}, map[string]int{}, map[string]bool{}
	for i, p := range parameters {
		if p.Column == "" || len(columns) == 0 || columns[p.Column] {
			counts[p.Name]++
			clear(columns)
		}
		if p.Column != "" {
			columns[p.Column] = true
		}
		if !p.Fixed {
			s.axes = append(s.axes, axis{Parameter: p, position: i, ordinal: counts[p.Name]})
		}
	}
	if err := s.apply("priors", priors, (*axis).setPrior); err != nil {
		return s, err
	}
	return s, s.apply("bounds", bounds, (*axis).setBounds)
}

// apply sets each pair on the axes that its key names. The more particular key holds.
func (s space) apply(setting string, pairs map[string][]float64, set func(*axis, []float64) (wanted string)) error {
	unused := maps.Clone(pairs)
	for i := range s.axes {
		a := &s.axes[i]
		for _, key := range []string{a.Name, a.Name + strconv.Itoa(a.ordinal), a.Column} {
			pair, given := pairs[key]
			if !given || key == "" {
				continue
			}
			delete(unused, key)
			if wanted := set(a, pair); wanted != "" {
				return data.Invalid("%s: %s is %v; it must be %s", setting, key, pair, wanted)
			}
		}
	}
	if len(unused) > 0 {
		return data.Invalid("%s: no parameter %s is learned; those that are: %s", setting, slices.Min(slices.Collect(maps.Keys(unused))), s.names())
	}
	return nil
}

func (s space) names() string {
	var names []string
	for _, a := range s.axes {
		if a.Name == noiseName {
			names = append(names, a.Name)
		} else {
			names = append(names, a.Name+strconv.Itoa(a.ordinal))
		}
	}
	if names == nil {
		return "none"
	}
	return strings.Join(slices.Compact(names), ", ")
}

func (a *axis) setBounds(pair []float64) (wanted string) {
	if len(pair) != 2 || !(pair[0] < pair[1]) || a.Positive && pair[0] < 0 {
		return "[low, high], with low below high and not negative"
	}
	// An open end keeps its default, moved clear of the other.
	const room = 1e3
	low, high := pair[0], pair[1]
	if math.IsInf(a.level(low), 0) {
		low = min(a.Low, high/room)
	}
	if math.IsInf(high, 0) {
		high = max(a.High, low*room)
	}
	a.Low, a.High = low, high
	return ""
}

func (a *axis) setPrior(pair []float64) (wanted string) {
	if len(pair) != 2 || !a.Positive || !(pair[0] > 0 && pair[1] > 1) || math.IsInf(pair[0]*pair[1], 0) {
		return "[median, factor] of a positive parameter, with the factor above 1"
	}
	a.Value, a.centre, a.spread = pair[0], math.Log(pair[0]), math.Log(pair[1])
	a.Low, a.High = min(a.Low, a.Value/100), max(a.High, a.Value*100)
	return ""
}

// origin returns the coordinates of the data-driven start.
func (s space) origin() []float64 {
	x := make([]float64, len(s.axes))
	for i, a := range s.axes {
		x[i] = a.coordinate(a.level(a.Value))
	}
	return x
}

// values returns all parameters at some coordinates.
func (s space) values(x []float64) []float64 {
	values := slices.Clone(s.start)
	for i, a := range s.axes {
		level, _ := a.at(x[i])
		values[a.position], _ = a.value(level)
	}
	return values
}

// tidy is values with few digits, for a readable spec. A period keeps them all, since its error grows with every cycle.
func (s space) tidy(x []float64) []float64 {
	values := s.values(x)
	for _, a := range s.axes {
		if a.Name != "period" {
			values[a.position] = min(max(kernel.Tidy(values[a.position]), a.Low), a.High)
		}
	}
	return values
}

// guided gives each axis that has no prior a broad one around its start. On a
// subsample, that keeps a parameter from running off to where its gradient vanishes for good.
func (s space) guided() space {
	const spread = 3
	s.axes = slices.Clone(s.axes)
	for i := range s.axes {
		if a := &s.axes[i]; a.spread == 0 {
			a.centre, a.spread = a.level(a.Value), spread+a.slack
		}
	}
	return s
}

// penalty returns minus the log prior, up to a constant.
func (s space) penalty(x []float64) (sum float64) {
	for i, a := range s.axes {
		if level, _ := a.at(x[i]); a.spread > 0 {
			z := (level - a.centre) / a.spread
			sum += z * z / 2
		}
	}
	return sum
}

// slope returns the gradient of penalty − evidence by the coordinates, given that of the evidence by all values.
func (s space) slope(x, byValue []float64) []float64 {
	slope := make([]float64, len(x))
	for i, a := range s.axes {
		level, byCoordinate := a.at(x[i])
		_, byLevel := a.value(level)
		if slope[i] = -byValue[a.position] * byLevel; a.spread > 0 {
			slope[i] += (level - a.centre) / (a.spread * a.spread)
		}
		slope[i] *= byCoordinate
	}
	return slope
}
