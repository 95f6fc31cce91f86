package linalg

import (
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A Symmetric is a symmetric matrix. It stores the tiles on and below its diagonal: about n²/2 numbers.
type Symmetric struct {
	n      int
	stored view
}

// NewSymmetric returns an n × n matrix of zeros.
func NewSymmetric(n int) *Symmetric {
	panels := carve(tiles(n), func(p int) int { return p + 1 })
	return &Symmetric{n, view{panels: panels, width: len(panels), symmetric: true}}
}

// SymmetricBytes returns the memory that [NewSymmetric] takes.
func SymmetricBytes(n int) int64 { return 4 * square * int64(tiles(n)) * int64(tiles(n)+1) }

// Dims returns the numbers of rows and columns.
func (s *Symmetric) Dims() (rows, columns int) { return s.n, s.n }

// Panel is as [Dense.Panel], but ends with the tile on the diagonal, which holds both its halves.
func (s *Symmetric) Panel(p int) []float64 { return s.stored.panels[p] }

// Panels returns the number of panels.
func (s *Symmetric) Panels() int { return len(s.stored.panels) }

// At returns an entry.
func (s *Symmetric) At(i, j int) float64 {
	i, j = max(i, j), min(i, j)
	return s.Panel(i / Lanes)[j*Lanes+i%Lanes]
}

// Set sets the entries (i, j) and (j, i).
func (s *Symmetric) Set(i, j int, x float64) {
	i, j = max(i, j), min(i, j)
	panel := s.Panel(i / Lanes)
	panel[j*Lanes+i%Lanes] = x
	if i/Lanes == j/Lanes {
		panel[i*Lanes+j%Lanes] = x
	}
}

// Diagonal returns a copy of the diagonal.
func (s *Symmetric) Diagonal() []float64 {
	diagonal := make([]float64, s.n)
	for i := range diagonal {
		diagonal[i] = s.At(i, i)
	}
	return diagonal
}

// Shift adds x to each entry on the diagonal.
func (s *Symmetric) Shift(x float64) {
	for i := range s.n {
		s.Set(i, i, s.At(i, i)+x)
	}
}

// AddDiagonal adds x[i] to entry (i, i).
func (s *Symmetric) AddDiagonal(x []float64) {
	mustMatch(len(x), s.n)
	for i, v := range x {
		s.Set(i, i, s.At(i, i)+v)
	}
}

// eachPanel runs a task for each panel, on all cores. The panel is cut to the matrix's columns.
func (s *Symmetric) eachPanel(task func(p int, panel []float64)) {
	par.Ranges(s.Panels(), par.Grain(s.n*Lanes/2), func(from, to int) {
		for p := from; p < to; p++ {
			task(p, s.Panel(p)[:min(s.n, (p+1)*Lanes)*Lanes])
		}
	})
}

// Zero sets all entries to 0.
func (s *Symmetric) Zero() { s.eachPanel(func(p int, _ []float64) { clear(s.Panel(p)) }) }

// Copy sets s to src.
func (s *Symmetric) Copy(src *Symmetric) {
	mustMatch(s.n, src.n)
	s.eachPanel(func(p int, _ []float64) { copy(s.Panel(p), src.Panel(p)) })
}

// Clone returns a copy.
func (s *Symmetric) Clone() *Symmetric {
	c := NewSymmetric(s.n)
	c.Copy(s)
	return c
}

// Add adds weight·other to s.
func (s *Symmetric) Add(other *Symmetric, weight float64) {
	mustMatch(s.n, other.n)
	s.eachPanel(func(p int, panel []float64) {
		simd.For[float64]().Accumulate(panel, other.Panel(p)[:len(panel)], weight)
	})
}

// AddOuter adds weight·x·xᵀ to s.
func (s *Symmetric) AddOuter(x []float64, weight float64) {
	mustMatch(len(x), s.n)
	s.eachPanel(func(p int, panel []float64) {
		part, accumulate := line(x, p), simd.For[float64]().Accumulate
		for j := range len(panel) / Lanes {
			accumulate(simd.Line(panel, j), part[:], weight*x[j])
		}
	})
}

// Scale multiplies entry (i, j) by x[i]·x[j].
func (s *Symmetric) Scale(x []float64) {
	mustMatch(len(x), s.n)
	s.eachPanel(func(p int, panel []float64) { scalePanel(panel, p, x, x) })
}

// MulVec returns s·x.
func (s *Symmetric) MulVec(x []float64) []float64 {
	mustMatch(len(x), s.n)
	return Sum(s.Panels(), par.Grain(s.n*Lanes), s.Panels()*Lanes, func(p int, y []float64) {
		part := line(x, p)
		for q := range p {
			tile := s.stored.tile(p, q)
			addLines(y[p*Lanes:], tile, x[q*Lanes:][:Lanes])
			simd.LineDots(y[q*Lanes:][:Lanes], tile, part[:])
		}
		addLines(y[p*Lanes:], s.stored.tile(p, p), part[:])
	})[:s.n]
}
