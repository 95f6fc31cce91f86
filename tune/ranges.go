package tune

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/fields"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Auto may stand in a numeric field anywhere in a candidate of a [Search], which
// then tries a range that suits the data. It counts as left out: the
// range lies around the field's default, and an Auto width rescales the columns.
const Auto = math.MinInt32

// A Ranger is an estimator, step or kernel that has its own ranges for [Auto].
type Ranger interface {
	// Range returns the values for the field of that name in the spec, or nil to
	// leave it to the search. The receiver has its defaults for the data filled
	// in. The values run from the simplest model to the most flexible, in steps
	// that are just worth telling apart. The search starts in the middle.
	Range(field string) []float64
}

// A ladder is a range of multiples of a default: base^from to base^to.
type ladder struct {
	base     float64
	from, to int
	// dear marks a range whose flexible end is slow to fit, so that it is entered only step by step.
	dear bool
}

var halfDecade = math.Sqrt(10)

// ladders has the ranges of the usual names. Any other gets otherLadder.
var (
	ladders = map[string]ladder{
		"c":         {halfDecade, -10, 14, true},
		"lambda":    {halfDecade, 10, -14, true},
		"nu":        {2, 3, -9, true},
		"epsilon":   {2, 4, -6, false},
		"gamma":     {2, -10, 10, false},
		"length":    {math.Sqrt2, 10, -10, false},
		"bandwidth": {math.Sqrt2, 10, -10, false},
		"degree":    {0, 0, 1, true},
	}
	otherLadder = ladder{2, -6, 6, false}
)

// A dial is the range of one Auto.
type dial struct {
	values []float64
	dear   bool
}

// newDial returns the range of the field key, given its owner with the defaults filled in.
// It has no values if there is no default to go by.
func newDial(owner reflect.Value, key string, weightScale float64) dial {
	if r, ok := reflect.TypeAssert[Ranger](owner.Addr()); ok {
		if values := r.Range(key); len(values) > 0 {
			return dial{values: values}
		}
	}
	list := fields.Of(owner.Type())
	field := list[slices.IndexFunc(list, func(f fields.Field) bool { return f.Key == key })].In(owner)
	standard, isNumber := number(field)
	if field.Kind() == reflect.Map || field.Kind() == reflect.Slice {
		return otherLadder.dial(1)
	}
	if rbf, ok := reflect.TypeAssert[kernel.RBF](owner); ok && standard == 0 {
		// The default is given in the width's other form.
		if standard = math.Sqrt(0.5 / rbf.Gamma); key == "gamma" {
			standard = 0.5 / (rbf.Length * rbf.Length)
		}
	}
	switch {
	case key == "degree":
		return dial{[]float64{1, 2, 3, 4, 5, 6}, true}
	case key == "offset" && standard == 0: // as for tanh, which is nearest to definite below 0
		return dial{values: []float64{0.5, 0.25, 0, -0.25, -0.5, -1, -2}}
	case key == "nu" && isNumber && standard == 0: // as for nusvc, where each pair of classes took its own
		standard = 0.1
	case !isNumber || standard == 0 || math.IsInf(standard, 0):
		return dial{}
	case key == "c": // the defaults take weights for repeated rows, but they may be shares or a survey's
		standard /= weightScale
	case key == "lambda":
		standard *= weightScale
	}
	l, known := ladders[key]
	if !known {
		l = otherLadder
	}
	d := l.dial(standard)
	for k, x := range d.values {
		switch {
		case reflect.Indirect(field).CanInt():
			d.values[k] = math.Ceil(x)
		case key == "nu":
			d.values[k] = min(x, maxNu)
		}
	}
	d.values = slices.Compact(d.values)
	return d
}

// maxNu stays clear of 1, where every row is a support vector.
const maxNu = 0.8

func (l ladder) dial(standard float64) dial {
	d := dial{dear: l.dear}
	for power := min(l.from, l.to); power <= max(l.from, l.to); power++ {
		d.values = append(d.values, kernel.Tidy(standard*math.Pow(l.base, float64(power))))
	}
	if l.from > l.to {
		slices.Reverse(d.values)
	}
	return d
}

// measure returns what kind of model e is, and a number that grows with its flexibility among those of its kind.
func measure(e model.Estimator) (kind string, flexibility float64) {
	var types strings.Builder
	inspect(e, func(p part) {
		if p.value.Kind() == reflect.Struct {
			types.WriteString(p.value.Type().String())
		}
		if x, ok := p.number(); ok && x > 0 {
			if l, known := ladders[p.key]; known {
				flexibility += math.Copysign(1, float64(l.to-l.from)) * math.Log(x)
			}
		}
	})
	return types.String(), flexibility
}
