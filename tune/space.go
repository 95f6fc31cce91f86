package tune

import (
	"context"
	"errors"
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

// A point is a position on each dial.
type point []int

// newSpace learns the defaults of e's Autos from a fit to pilot, a few rows.
// That way they are right for whatever steps come before them.
func newSpace(ctx context.Context, e model.Estimator, pilot func(model.Estimator) (model.Model, error)) (*space, error) {
	fields := autos(e)
	if len(fields) > maxDials {
		return nil, data.Invalid("auto stands in %d places of one candidate; at most %d can be searched together", len(fields), maxDials)
	}
	m, err := pilot(leftOut(e, 0))
	// The default ν is out of reach where classes are far from even.
	hasNu := slices.ContainsFunc(fields, func(a auto) bool { return a.key == "nu" })
	for nu := 0.1; err != nil && hasNu && nu > 1e-4 && ctx.Err() == nil; nu /= 5 {
		m, err = pilot(leftOut(e, kernel.Tidy(nu)))
	}
	complete := model.Estimator(nil)
	if stalled, ok := errors.AsType[*model.ConvergenceError](err); ok && stalled.Estimator != nil {
		complete = stalled.Estimator
	} else if err != nil {
		return nil, err
	} else {
		complete = m.Estimator()
	}
	owners := map[reflect.Type][]part{}
	inspect(complete, func(p part) { owners[p.value.Type()] = append(owners[p.value.Type()], p) })
	s := &space{template: e}
	for _, a := range fields {
		owner, d := part{}, dial{}
		if same := owners[a.owner.Type()]; a.nth < len(same) {
			owner = same[a.nth]
			d = newDial(owner.value, a.key)
		}
		if len(d.values) == 0 {
			return nil, data.Invalid("auto has no range for %s; list the values to try, as in %[1]s={1,2,4}", a.key)
		}
		s.dials, s.rescale = append(s.dials, d), append(s.rescale, owner.rescaled && !a.rescaled)
	}
	return s, nil
}

// maxDials is far more than the budget can search well.
const maxDials = 16

// leftOut returns e with its Autos left out, but for those of ν, which get nu.
func leftOut(e model.Estimator, nu float64) model.Estimator {
	emptied := false
	return rewrite(e, func(p part) bool {
		switch {
		case emptied && p.value.Kind() == reflect.Pointer && p.value.Type().Elem().Kind() != reflect.Struct:
			p.value.SetZero()
		case !p.isAuto():
			emptied = false
			return false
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

func (s *space) middle() point {
	p := make(point, len(s.dials))
	for k, d := range s.dials {
		p[k] = (len(d.values) - 1) / 2
	}
	return p
}

// moved returns p with one dial turned, as far as it goes.
func (s *space) moved(p point, dial, by int) point {
	p = slices.Clone(p)
	p[dial] = min(max(p[dial]+by, 0), len(s.dials[dial].values)-1)
	return p
}

// sides returns the points that are a stride from p on one dial, the more flexible first.
func (s *space) sides(p point, stride int) (points []point) {
	for _, by := range []int{stride, -stride} {
		for k := range s.dials {
			points = append(points, s.moved(p, k, by))
		}
	}
	return points
}

// corners returns those that are a stride from p on two dials. Good settings
// lie along ridges, such as that of a larger c with a wider kernel.
func (s *space) corners(p point, stride int) (points []point) {
	for _, by := range [][2]int{{stride, -stride}, {-stride, stride}, {stride, stride}, {-stride, -stride}} {
		for a := range s.dials {
			for b := range a {
				points = append(points, s.moved(s.moved(p, b, by[0]), a, by[1]))
			}
		}
	}
	return points
}

// survey returns points around p, and along the whole of each dial that is not dear.
func (s *space) survey(p point, stride int) []point {
	points := slices.Concat(s.sides(p, stride), s.corners(p, stride))
	for k, d := range s.dials {
		for by := 2 * stride; !d.dear && by <= 3*stride; by += stride {
			points = append(points, s.moved(p, k, by), s.moved(p, k, -by))
		}
	}
	return points
}
