package kernel

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// Start resolves k for a model that learns what k leaves out, as a Gaussian
// process does. It returns the kernel to start from and its [Parameters], of
// which the written ones are Fixed. [With] gives the kernel at other values.
//
// Each term without a written factor gets one, such that the terms share the
// given variance. Terms that are written alike start from ever shorter lengths,
// since they could otherwise never part. A single column keeps its own units.
func Start(k Kernel, d *data.Set, variance float64) (Kernel, []Parameter, error) {
	if err := checkPositive("a kernel's start", "the variance", variance); err != nil {
		return nil, nil, err
	}
	if k == nil {
		k = RBF{}
	}
	k = amplify(k)
	resolved, err := Resolve(k, d)
	if err != nil {
		return nil, nil, err
	}
	var s starter
	resolved = s.start(k, resolved, share{d, cmp.Or(variance, 1), 1})
	return resolved, s.parameters, s.err
}

// amplify puts a factor that is left out on each term that has none.
func amplify(k Kernel) Kernel {
	if !hasAmplitude(k) {
		return Scaled{Kernel: k}
	}
	switch k.(type) {
	case Scaled:
		return k
	case Product:
		return replaceInside(k, func(factor Kernel) Kernel {
			if hasAmplitude(factor) {
				return amplify(factor)
			}
			return factor
		})
	}
	return replaceInside(k, amplify)
}

// hasAmplitude reports whether the place for k's amplitude is inside it.
func hasAmplitude(k Kernel) bool {
	switch k.(type) {
	case Scaled, Sum:
		return true
	case Product, On, Rescale:
		return slices.ContainsFunc(inside(k), hasAmplitude)
	}
	return false
}

// A share is what one part of a kernel is to start from: its rows, the variance
// that it explains, and a factor on the default of its lengths.
type share struct {
	rows              *data.Set
	variance, stretch float64
}

// A starter walks a written kernel and its resolved form side by side.
type starter struct {
	parameters []Parameter
	err        error
}

// inOwnUnits resolves a kernel of one column without the Rescale r, if it is as well off so.
func inOwnUnits(written Kernel, r Rescale, d *data.Set) (k Kernel, ok bool) {
	if len(r.Factor) != 1 || r.Factor[0] == 0 || !Stationary(r.Kernel) {
		return nil, false
	}
	plain := *d
	plain.Prepared, plain.Text = true, nil
	k, err := Resolve(written, &plain)
	return k, err == nil
}

func (s *starter) start(written, k Kernel, at share) Kernel {
	if r, rescaled := k.(Rescale); rescaled && reflect.TypeOf(written) != reflect.TypeOf(k) {
		if plain, ok := inOwnUnits(written, r, at.rows); ok {
			k = plain
		} else {
			written = Rescale{Kernel: written}
		}
	}
	if _, clipped := k.(Clip); clipped && reflect.TypeOf(written) != reflect.TypeOf(k) {
		written = Clip{Kernel: written}
	}
	if integral, ok := k.(Integral); ok {
		integral.Kernel = s.start(cmp.Or[Kernel](written.(Integral).Kernel, RBF{}), integral.Kernel, at)
		return integral
	}
	if rbf, ok := k.(RBF); ok && written == (RBF{}) && rbf.Gamma != 0 {
		k = RBF{Length: Tidy(math.Sqrt(0.5 / rbf.Gamma))}
	}
	first := len(s.parameters)
	k = s.startOwn(written, k, at)
	shares, parts, next := s.divide(written, k, at), inside(written), 0
	k = replaceInside(k, func(part Kernel) Kernel {
		next++
		return s.start(parts[next-1], part, shares[next-1])
	})
	if scaled, ok := k.(Scaled); ok && !s.parameters[first].Fixed {
		scaled.Factor = Tidy(at.variance / meanDiagonal(scaled.Kernel, at.rows))
		s.parameters[first] = scaled.Parameters()[0]
		s.parameters[first].Fixed = false
		return scaled
	}
	return k
}

// startOwn records k's own parameters, and stretches the lengths that are left out.
func (s *starter) startOwn(written, k Kernel, at share) Kernel {
	t, tunable := k.(Tunable)
	if !tunable {
		return k
	}
	given, own := ownParameters(written), t.Parameters()
	for i := range own {
		p := &own[i]
		// One written value may stand for all columns, and an infinite length is that of a constant column.
		p.Fixed = len(given) > 0 && given[min(i, len(given)-1)].Fixed || math.IsInf(p.Value, 0)
		if !p.Fixed && p.Name == "length" {
			p.Value = min(max(Tidy(p.Value*at.stretch), p.Low), p.High)
		}
		if _, perColumn := k.(ARD); perColumn {
			p.Column = at.rows.ColumnName(i)
		}
	}
	s.parameters = append(s.parameters, own...)
	return t.WithParameters(Values(own))
}

// divide returns a share for each kernel inside k.
func (s *starter) divide(written, k Kernel, at share) []share {
	parts := inside(written)
	shares := slices.Repeat([]share{at}, len(parts))
	switch k := k.(type) {
	case Embedding:
		if rows, err := k.Embed(at.rows); err == nil {
			shares[0].rows = rows
		} else {
			s.err = err
		}
	case Sum:
		// The gap between neighbouring rows, as a share of their spread, is the shortest length that they can show.
		gap := min(0.1, math.Pow(float64(at.rows.Len()), -1/float64(max(1, at.rows.X.Width()))))
		for i, term := range parts {
			shorter := math.Pow(gap, float64(countEqual(parts[:i], term))/float64(countEqual(parts, term)))
			shares[i].stretch *= shorter
			shares[i].variance *= shorter / float64(len(parts))
		}
	case Product:
		for i := range parts {
			shares[i].stretch *= math.Sqrt(float64(len(parts))) // so a product of Gaussians is as wide as one alone
			if slices.ContainsFunc(parts[:i], hasAmplitude) {
				shares[i].variance = 1
			}
		}
	}
	return shares
}

func countEqual(kernels []Kernel, k Kernel) (count int) {
	for _, other := range kernels {
		if reflect.DeepEqual(other, k) {
			count++
		}
	}
	return count
}

// meanDiagonal estimates the mean of k(x, x), and is 1 where that is not a positive number.
func meanDiagonal(k Kernel, d *data.Set) float64 {
	const sample = 256
	total, weight := 0.0, 0.0
	for i := 0; i < d.Len(); i += 1 + d.Len()/sample {
		total, weight = total+d.Weight(i)*k.Eval(d.Row(i), d.Row(i)), weight+d.Weight(i)
	}
	if !(total > 0) || math.IsInf(total, 1) {
		return 1
	}
	return total / weight
}
