// Package device is the seam between the engine and an accelerator. Packages gram and
// linalg look for a [Device] in their context, and hand it their largest operations.
// They encode rows and choose precisions as ever, so no solver knows where it runs.
package device

import "context"

// A Device computes blocks of kernel matrices, and dense factors. It is safe for concurrent
// use. After an error, whatever was being written holds arbitrary values.
type Device interface {
	// Repays reports whether some work, in multiply-adds of float32, is worth copying some bytes for.
	Repays(work float64, bytes int) bool
	// Tile sets out[c·stride + r], in the rows' precision, to the entry for row r and column c. It zeroes the rest of each line.
	Tile(ctx context.Context, out []byte, stride int, b Block) error
	// AddProduct adds the block's product with output k of w to out[k·len(b.Rows):].
	// A row's sums do not depend on the other rows.
	AddProduct(ctx context.Context, out []float64, b Block, w Weights) error
	// Factor replaces a triangle by its Cholesky factor. The first pivot that is not
	// positive and finite stays on the diagonal, and the rows after it are arbitrary.
	Factor(ctx context.Context, a Matrix) error
	// Forward replaces each row b of x by L⁻¹·b.
	Forward(ctx context.Context, x, l Matrix) error
	// Invert replaces L by (L·Lᵀ)⁻¹.
	Invert(ctx context.Context, l Matrix) error
}

type key struct{}

// With has the work under a context use d.
func With(ctx context.Context, d Device) context.Context { return context.WithValue(ctx, key{}, d) }

// From returns a context's device, or nil for the CPU.
func From(ctx context.Context) Device {
	d, _ := ctx.Value(key{}).(Device)
	return d
}

// Rows are encoded rows, which never change. A device keeps its copy for as long as they are reachable.
type Rows struct {
	// Size is that of a number in Values and Bias: 4 or 8 bytes.
	Size         int
	Values, Bias []byte
	// A dense row has Depth numbers, and starts Stride after the last. For sparse rows, Depth is the mean.
	Depth, Stride int
	// Starts and Index are set for sparse rows, as in a compressed row matrix.
	Starts []int
	Index  []int32
	// The statistic of two rows is ‖x − y‖² with Differences, and otherwise Scale·x·y plus their biases.
	Differences bool
	Scale       float64
}

// A Block is the kernel matrix between some Rows of Left and some Columns of Right, which have one encoding.
type Block struct {
	Left, Right   *Rows
	Rows, Columns []int32
	// Sharpness, if set, has a factor on the statistic for each row of Right.
	Sharpness []float64
	// Steps turn the statistic into an entry. There are at most MostSteps.
	Steps []Step
	// Without, if set, has for each row of Left the row of Right at which its entry is 0.
	Without []int32
}

// MostSteps is enough for the longest closed form of a Matérn kernel, with a few factors and powers around it.
const MostSteps = 24

// A Step is a scalar function of s.
type Step struct {
	Op   Op
	A, B float64
}

// An Op is the kind of a [Step].
type Op int64

// The kinds of step. The last three make a damped polynomial.
const (
	Affine Op = iota // A·s + B
	Exp              // exp(A·s)
	Sqrt             // √max(s, 0)
	Power            // s^A, for a whole A
	Tanh             // tanh(s)
	Log1p            // log(1 + s)
	Within           // 1 up to A, and 0 beyond
	Keep             // 0, having set x to min(s, A)
	Horner           // s·x + A
	Damp             // s·exp(−x)
)

// Weights has a row for each output, and a column for each of a block's. Starts and Index are nil where it is dense.
type Weights struct {
	Outputs int
	Starts  []int
	Index   []int32
	Values  []float64
}

// A Matrix is stored as package linalg does it, in panels of 32 rows. In a Triangle, each panel ends with its tile on the diagonal.
type Matrix struct {
	Rows, Columns int
	Panels        [][]float64
	Triangle      bool
}
