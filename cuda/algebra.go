//go:build linux && (amd64 || arm64)

package cuda

import (
	"context"

	"github.com/kernfit/kernfit/internal/device"
	"github.com/kernfit/kernfit/internal/linalg"
)

// These are the arguments of the kernels of dense algebra, as kernels.cu lays them out.
type (
	matrix struct {
		values               address
		rows, columns, tiles int
	}
	sweepArguments struct {
		x, l          matrix
		top, from, to int
	}
)

func (s *session) sendMatrix(m device.Matrix) matrix {
	sent, bytes := matrix{rows: m.Rows, columns: m.Columns}, linalg.SymmetricBytes(m.Rows)
	if !m.Triangle {
		sent.tiles, bytes = blocks(m.Columns, linalg.Lanes), linalg.DenseBytes(m.Rows, m.Columns)
	}
	sent.values = s.borrow(int(bytes))
	at := sent.values
	for _, panel := range m.Panels {
		upload(s, at, panel)
		s.note(s.ctx.Err())
		at += address(bytesOf(panel))
	}
	return sent
}

func (s *session) fetchMatrix(m device.Matrix, at address) {
	for _, panel := range m.Panels {
		download(s, panel, at)
		at += address(bytesOf(panel))
	}
}

// A sweep solves X·Lᵀ = B in place of B, by halving the columns, so that nearly all its work
// is in large products (Toledo 1997). Where x is l, it finds the Cholesky factor of B.
type sweep struct {
	*session
	x, l matrix
	// upper says that B, and so X, is upper triangular.
	upper bool
}

// run finishes some columns, from which the share of all earlier ones has been taken.
func (s sweep) run(from, to int) {
	if to-from <= side {
		a := s.step(from, to)
		if s.x == s.l {
			launch(s.session, "factor", 1, 1, a)
		}
		launch(s.session, "solve", blocks(a.x.rows-a.top, threads), 1, a)
		return
	}
	middle := from + blocks(to-from, 2*side)*side
	s.run(from, middle)
	a := s.step(from, middle)
	launch(s.session, "update", blocks(a.x.rows-a.top, side), blocks(to-middle, side), a)
	s.wait()
	s.run(middle, to)
}

// step leaves out the rows that some columns do not reach.
func (s sweep) step(from, to int) sweepArguments {
	a := sweepArguments{x: s.x, l: s.l, from: from, to: to}
	if s.x == s.l {
		a.top = to
	} else if s.upper {
		a.x.rows = to
	}
	return a
}

func (g *gpu) Factor(ctx context.Context, a device.Matrix) error {
	return g.do(ctx, func(s *session) {
		l := s.sendMatrix(a)
		sweep{session: s, x: l, l: l}.run(0, a.Rows)
		s.fetchMatrix(a, l.values)
	})
}

func (g *gpu) Forward(ctx context.Context, x, l device.Matrix) error {
	return g.do(ctx, func(s *session) {
		solver := sweep{session: s, x: s.sendMatrix(x), l: s.sendMatrix(l)}
		solver.run(0, l.Rows)
		s.fetchMatrix(x, solver.x.values)
	})
}

// Invert finds X = L⁻ᵀ, in twice the memory of L, and then X·Xᵀ.
func (g *gpu) Invert(ctx context.Context, l device.Matrix) error {
	return g.do(ctx, func(s *session) {
		n := l.Rows
		x := matrix{s.borrow(int(linalg.DenseBytes(n, n))), n, n, blocks(n, linalg.Lanes)}
		a := sweepArguments{x: x, l: s.sendMatrix(l)}
		launch(s, "identity", blocks(n, threads), blocks(n, side), a)
		sweep{session: s, x: x, l: a.l, upper: true}.run(0, n)
		launch(s, "square", blocks(n, side), blocks(n, side), a)
		s.fetchMatrix(l, a.l.values)
	})
}
