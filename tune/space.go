package tune

import (
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// HasAuto reports whether e holds an [Auto] that no [Search] within it sees to.
func HasAuto(e model.Estimator) bool { return len(autos(e)) > 0 }

func (p part) isAuto() bool {
	x, ok := p.number()
	return ok && x == Auto
}

// An auto is a field that holds Auto. It is in the nth struct of its owner's type.
type auto struct {
	part
	nth int
}

func autos(e model.Estimator) (found []auto) {
	passed := map[reflect.Type]int{}
	inspect(e, func(p part) {
		if passed[p.value.Type()]++; p.isAuto() && p.owner.IsValid() {
			found = append(found, auto{p, passed[p.owner.Type()]})
		}
	})
	return found
}

// A space is all the settings that a candidate with Autos stands for.
type space struct {
	template model.Estimator
	dials    []dial
	// rescale marks the dials of kernels that, left to their defaults, rescale the columns.
	rescale []bool
}

// newSpace takes the ranges of e's Autos from the defaults that complete fills in.
func newSpace(e model.Estimator, weightScale float64, complete func(model.Estimator) (model.Estimator, error)) (*space, error) {
	places := autos(e)
	if len(places) > maxDials {
		return nil, data.Invalid("auto stands in %d places of one candidate; at most %d can be searched together", len(places), maxDials)
	}
	defaults, err := complete(leftOut(e, 0))
	// The default ν is out of reach where classes are far from even.
	hasNu := slices.ContainsFunc(places, func(a auto) bool { return a.key == "nu" })
	for nu := 0.1; err != nil && hasNu && nu > 1e-4; nu /= 5 {
		defaults, err = complete(leftOut(e, kernel.Tidy(nu)))
	}
	if err != nil {
		return nil, err
	}
	owners := map[reflect.Type][]part{}
	inspect(defaults, func(p part) { owners[p.value.Type()] = append(owners[p.value.Type()], p) })
	s := &space{template: withEvenColumns(e, owners[reflect.TypeFor[kernel.Linear]()])}
	for _, a := range places {
		owner, d := part{}, dial{}
		if same := owners[a.owner.Type()]; a.nth < len(same) {
			owner = same[a.nth]
			d = newDial(owner.value, a.key, weightScale)
		}
		if len(d.values) == 0 {
			return nil, data.Invalid("auto has no range for %s; list the values to try, as in %[1]s={1,2,4}", a.key)
		}
		s.dials, s.rescale = append(s.dials, d), append(s.rescale, owner.rescaled && !a.rescaled)
	}
	return s, nil
}

// withEvenColumns rescales those of e's linear kernels that its defaults do, since they will not once c has a value.
func withEvenColumns(e model.Estimator, defaults []part) model.Estimator {
	next := 0
	return rewrite(e, func(p part) bool {
		if p.value.Type() != reflect.TypeFor[kernel.Kernel]() || p.value.Interface() != (kernel.Linear{}) {
			return false
		}
		if next++; next > len(defaults) || !defaults[next-1].rescaled || p.rescaled {
			return false
		}
		p.value.Set(reflect.ValueOf(kernel.Rescale{Kernel: kernel.Linear{}}))
		return true
	})
}

// maxDials is far more than the budget can search well.
const maxDials = 16

// leftOut returns e with its Autos left out, but for those of ν, which get nu.
func leftOut(e model.Estimator, nu float64) model.Estimator {
	return rewrite(e, func(p part) bool {
		x, _ := number(p.value)
		if ard, ok := reflect.TypeAssert[kernel.ARD](p.value); ok && slices.Contains(ard.Length, Auto) {
			ard.Length = nil
			p.value.Set(reflect.ValueOf(ard))
			return true
		}
		switch {
		case p.item && p.owner.Type() == reflect.TypeFor[kernel.ARD](): // its lengths are left out together, above
			return false
		case x != Auto, p.pointed: // the pointer is visited next, and becomes nil
			return false
		case p.value.Kind() == reflect.Pointer:
			p.value.SetZero()
		case p.item:
			p.set(1)
		case p.key == "nu" && nu > 0:
			p.set(nu)
		default:
			p.set(0)
		}
		return true
	})
}

// at returns the settings at a point.
func (s *space) at(at point) model.Estimator {
	next := 0
	var unscaled reflect.Type // of a kernel that has been given its width, and is yet to be wrapped
	return rewrite(s.template, func(p part) bool {
		switch {
		case p.isAuto():
			if s.rescale[next] {
				unscaled = p.owner.Type()
			}
			p.set(s.dials[next].values[at[next]])
			next++
		case p.value.Type() == reflect.TypeFor[kernel.Kernel]() && !p.value.IsNil() && reflect.Indirect(p.value.Elem()).Type() == unscaled:
			p.value.Set(reflect.ValueOf(kernel.Rescale{Kernel: p.value.Interface().(kernel.Kernel)}))
			unscaled = nil
		default:
			return false
		}
		return true
	})
}
