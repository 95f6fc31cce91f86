package smooth

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A Window is the shape that each row spreads into: a function of the distance r from it.
type Window string

// The windows. All but the first two are 0 from r = 1 on.
const (
	Gaussian     Window = "gaussian"     // exp(−r²), the default
	Exponential  Window = "exponential"  // exp(−r)
	Epanechnikov Window = "epanechnikov" // 1 − r²
	Biweight     Window = "biweight"     // (1 − r²)²
	Triweight    Window = "triweight"    // (1 − r²)³
	Tricube      Window = "tricube"      // (1 − r³)³
	Triangular   Window = "triangular"   // 1 − r
	Uniform      Window = "uniform"      // 1
)

// Windows lists the windows.
func Windows() []Window {
	return []Window{Gaussian, Exponential, Epanechnikov, Biweight, Triweight, Tricube, Triangular, Uniform}
}

func (w Window) check() error {
	if w != "" && !slices.Contains(Windows(), w) {
		return data.Invalid("unknown window %q; use one of %v", w, Windows())
	}
	return nil
}

// A profile is a window in some dimensions, scaled to variance 1 along each:
// (1 − t)^degree up to t = 1, or else exp(−t), where t = (r/radius)^power.
// Then t has a beta or a gamma distribution, which gives all that follows.
type profile struct {
	power, degree int
	dimensions    float64
	radius        float64
}

// unbounded is the degree of exp(−t).
const unbounded = -1

func (w Window) profile(dimensions int) profile {
	p := profile{2, unbounded, float64(dimensions), math.Sqrt2}
	switch w {
	case Exponential:
		p.power = 1
	case Epanechnikov:
		p.degree = 1
	case Biweight:
		p.degree = 2
	case Triweight:
		p.degree = 3
	case Tricube:
		p.power, p.degree = 3, 3
	case Triangular:
		p.power, p.degree = 1, 1
	case Uniform:
		p.degree = 0
	default:
	}
	if !p.isGaussian() {
		p.radius = math.Sqrt(p.dimensions * math.Exp(p.logMoment(p.dimensions)-p.logMoment(p.dimensions+2)))
	}
	return p
}

func (p profile) isGaussian() bool { return p.power == 2 && p.degree == unbounded }

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// logMoment returns ln ∫ k(r)·r^(m−1) dr at radius 1.
func (p profile) logMoment(m float64) float64 {
	a := float64(p.power)
	if p.degree == unbounded {
		return logGamma(m/a) - math.Log(a)
	}
	return mathext.Lbeta(m/a, float64(p.degree+1)) - math.Log(a)
}

// logVolume returns the logarithm of the window's integral. For the Gaussian that is (2π)^(d/2).
func (p profile) logVolume() float64 {
	d := p.dimensions
	logSphere := math.Ln2 + d/2*math.Log(math.Pi) - logGamma(d/2)
	return logSphere + p.logMoment(d) + d*math.Log(p.radius)
}

// reach returns the distance at which the window has fallen by the factor exp(−drop), or its end.
func (p profile) reach(drop float64) float64 {
	if p.degree != unbounded {
		return p.radius
	}
	return p.radius * math.Pow(drop, 1/float64(p.power))
}

// Eval implements [kernel.Kernel].
func (p profile) Eval(x, y data.Row) float64 { return p.Form().Eval(x, y) }

// Form implements [kernel.Formula].
func (p profile) Form() kernel.Form {
	steps, rate := [][]kernel.Step{1: {kernel.Sqrt{}}, 3: {kernel.Sqrt{}, kernel.Power{Degree: 3}}}[p.power], -math.Pow(p.radius, -float64(p.power))
	switch {
	case p.isGaussian():
		steps = append(steps, kernel.Exp{Rate: -0.5})
	case p.degree == unbounded:
		steps = append(steps, kernel.Exp{Rate: rate})
	case p.degree == 0:
		steps = append(steps, upTo(p.radius*p.radius))
	default: // the root is 0 beyond the window's end
		steps = append(steps, kernel.Affine{Scale: rate, Offset: 1}, kernel.Sqrt{}, kernel.Power{Degree: 2 * p.degree})
	}
	return kernel.Form{Of: kernel.SquaredDistance, Steps: steps}
}

// upTo is the step that gives 1 up to its value, and 0 beyond.
type upTo float64

func (end upTo) Apply(s float64) float64 {
	if s <= float64(end) {
		return 1
	}
	return 0
}

// below returns the share of a window in one dimension that lies below z.
func (p profile) below(z float64) float64 {
	if p.isGaussian() {
		return math.Erfc(-z/math.Sqrt2) / 2
	}
	t := math.Pow(math.Abs(z)/p.radius, float64(p.power))
	tail := math.Exp(-t) / 2
	if p.degree != unbounded {
		tail = mathext.RegIncBeta(float64(p.degree+1), 1/float64(p.power), max(0, 1-t)) / 2
	}
	if z > 0 {
		return 1 - tail
	}
	return tail
}

// draw sets z to a random point of the window.
func (p profile) draw(random *rand.Rand, z []float64) {
	norm := 0.0
	for j := range z {
		z[j] = random.NormFloat64()
		norm += z[j] * z[j]
	}
	if p.isGaussian() {
		return
	}
	t := distuv.Gamma{Alpha: p.dimensions / float64(p.power), Beta: 1, Src: random}.Rand()
	if p.degree != unbounded {
		t /= t + distuv.Gamma{Alpha: float64(p.degree + 1), Beta: 1, Src: random}.Rand()
	}
	stretch := p.radius * math.Pow(t, 1/float64(p.power)) / math.Sqrt(norm)
	for j := range z {
		z[j] *= stretch
	}
}
