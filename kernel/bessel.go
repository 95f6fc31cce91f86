package kernel

import (
	"math"
	"sync"
	"sync/atomic"
)

// A logMatern is the step from q = r²/4 to the logarithm of the Matérn function
// of any ν. It interpolates on quarters of octaves of q, each when first needed.
type logMatern struct {
	nu     float64
	pieces [4 * (topOctave - bottomOctave)]atomic.Pointer[piece]
}

// A piece is a polynomial in Newton's form on the knots, right to about 1e-15.
type piece [12]float64

// Above the top the function is 0 in float64. Below the bottom each value is integrated anew.
const bottomOctave, topOctave = -120, 20

// knots are the Chebyshev points of [0, 1].
var knots = func() (t piece) {
	for k := range t {
		t[k] = (1 - math.Cos(math.Pi*(float64(k)+0.5)/float64(len(t)))) / 2
	}
	return t
}()

var logMaterns sync.Map // by ν

func logMaternOf(nu float64) *logMatern {
	m, known := logMaterns.Load(nu)
	if !known {
		m, _ = logMaterns.LoadOrStore(nu, &logMatern{nu: nu})
	}
	return m.(*logMatern)
}

// locate returns the piece of q and its place there, from 0 to 1, or nil outside the table.
func (m *logMatern) locate(q float64) (p *piece, t float64) {
	const placeBits = 50 // of the mantissa, below the two that name the quarter
	bits := math.Float64bits(q)
	index := bits>>placeBits - 4*(1023+bottomOctave)
	if index >= uint64(len(m.pieces)) {
		return nil, 0
	}
	if p = m.pieces[index].Load(); p == nil {
		p = m.interpolate(math.Float64frombits(bits>>placeBits<<placeBits), math.Float64frombits((bits>>placeBits+1)<<placeBits))
		m.pieces[index].Store(p)
	}
	return p, float64(int64(bits&(1<<placeBits-1))) / (1 << placeBits)
}

func (m *logMatern) interpolate(from, to float64) *piece {
	var p piece
	for k, t := range knots {
		p[k] = m.integrate(from + t*(to-from))
	}
	for order := 1; order < len(p); order++ {
		for k := len(p) - 1; k >= order; k-- {
			p[k] = (p[k] - p[k-1]) / (knots[k] - knots[k-order])
		}
	}
	return &p
}

// integrate uses that the function is the mean of exp(−q/u) over u ~ Gamma(ν).
// In log u the trapezoid rule converges geometrically.
func (m *logMatern) integrate(q float64) float64 {
	curvature := math.Sqrt(m.nu*m.nu + 4*q)
	peak, h, sum := (m.nu+curvature)/2, min(0.2, 0.5/math.Sqrt(curvature)), 1.0
	for _, step := range [2]float64{h, -h} {
		for n, term := 1.0, 1.0; term > 1e-18; n++ {
			t := n * step
			term = math.Exp(m.nu*t - peak*math.Expm1(t) - q/peak*math.Expm1(-t))
			sum += term
		}
	}
	logGamma, _ := math.Lgamma(m.nu)
	return m.nu*math.Log(peak) - curvature + math.Log(h*sum) - logGamma
}

// Apply implements [Step].
func (m *logMatern) Apply(q float64) float64 {
	p, t := m.locate(q)
	switch {
	case p != nil:
	case q > 1:
		return -1e4
	case q > 1e-290:
		return m.integrate(q)
	default:
		return 0
	}
	value := p[len(p)-1]
	for k := len(p) - 2; k >= 0; k-- {
		value = value*(t-knots[k]) + p[k]
	}
	return value
}

// Slope implements [SmoothStep].
func (m *logMatern) Slope(q float64) float64 {
	p, t := m.locate(q)
	if p == nil {
		return 0
	}
	value, slope := p[len(p)-1], 0.0
	for k := len(p) - 2; k >= 0; k-- {
		value, slope = value*(t-knots[k])+p[k], slope*(t-knots[k])+value
	}
	_, octave := math.Frexp(q)
	return math.Ldexp(slope, 3-octave)
}
