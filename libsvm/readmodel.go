package libsvm

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/decimal"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// Load reads a model file and, unless rangePath is empty, the range file that
// scaled its training rows. With that, the model takes rows that are not scaled.
func Load(ctx context.Context, modelPath, rangePath string) (*Model, error) {
	f, err := os.Open(modelPath)
	if err != nil {
		return nil, data.Invalid("can't open model file: %w", err)
	}
	defer f.Close() //nolint:errcheck // only read
	m, err := ReadModel(ctx, f, modelPath)
	if err == nil && rangePath != "" {
		m.Range, err = LoadRange(rangePath)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// ReadModel reads a model file, which messages call source. One that is cut
// short, disagrees with itself or holds NaN is an error.
func ReadModel(ctx context.Context, in io.Reader, source string) (*Model, error) {
	r := &fieldReader{in: bufio.NewReader(in), source: source}
	h, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	rows, coefficients, err := readSupport(ctx, r, h.classes-1)
	if err != nil {
		return nil, err
	}
	if rows.Len() != h.total {
		return nil, data.Invalid("%s has %d support vectors, but total_sv is %d; it is cut short or damaged", source, rows.Len(), h.total)
	}
	if h.kernel.Type == Precomputed {
		if rows.IDs, err = Serials(rows, MaxIndex); err != nil {
			return nil, err
		}
		rows.X, rows.Numbering = data.Zeros(rows.Len(), 0), data.FromOne
	}
	m, err := assemble(h, rows.WithTarget(nil), coefficients)
	if err != nil {
		return nil, data.Invalid("%s: %w", source, err)
	}
	return m, nil
}

// Serials returns, less one, the serial number that each row of a precomputed
// kernel gives at index 0. It must be from 1 to highest.
func Serials(d *data.Set, highest int) ([]int, error) {
	ids := make([]int, d.Len())
	for i := range ids {
		serial := d.X.Row(i).At(0)
		if d.Numbering != data.FromZero || serial < 1 || serial > float64(highest) || serial != math.Trunc(serial) {
			return nil, data.Invalid("%s: under a precomputed kernel the first column must be 0:sample_serial_number, a whole number from 1 to %d", d.Place(i), highest)
		}
		ids[i] = int(serial) - 1
	}
	return ids, nil
}

func assemble(h *header, rows *data.Set, coefficients []float64) (m *Model, err error) {
	m = h.model()
	m.Expansion = &model.Expansion{Rows: rows, Bias: negated(h.rho)}
	if m.Expansion.Kernel, err = h.kernel.Kernel(); err != nil {
		return nil, err
	}
	if h.classes == 2 {
		m.Expansion.Coefficients, err = data.NewDense(1, h.total, coefficients)
	} else {
		m.Expansion.Coefficients, err = byPair(coefficients, h.counts, h.total)
	}
	if err != nil {
		return nil, err
	}
	return m, m.Check()
}

// byPair makes a row for each pair of classes. The file lists support vectors
// class by class, each with its coefficient against every other class in turn.
func byPair(coefficients []float64, counts []int, total int) (*data.Matrix, error) {
	k := len(counts)
	first := make([]int, k+1)
	for class, count := range counts {
		first[class+1] = first[class] + count
	}
	starts, index, values := []int{0}, []int32{}, []float64{}
	take := func(class, column int) {
		for i := first[class]; i < first[class+1]; i++ {
			if c := coefficients[i*(k-1)+column]; c != 0 {
				index, values = append(index, int32(i)), append(values, c)
			}
		}
	}
	for _, pair := range multiclass.Pairs(k) {
		take(pair[0], pair[1]-1)
		take(pair[1], pair[0])
		starts = append(starts, len(values))
	}
	return data.NewSparse(total, starts, index, values)
}

// readSupport reads the lines after the header: rows of LIBSVM text with perRow coefficients in place of a label.
func readSupport(ctx context.Context, r *fieldReader, perRow int) (*data.Set, []float64, error) {
	var (
		parts        []*textRows
		coefficients []float64
	)
	text := NewTextReader(r.in, r.source)
	for !text.lines.Done() {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		batch, err := lines.Parse(text.lines, func(b lines.Block) (supportRows, error) {
			b.Line += r.line
			return parseSupport(b, r.source, perRow)
		})
		if err != nil {
			return nil, nil, err
		}
		for _, part := range batch {
			parts, coefficients = append(parts, part.rows), append(coefficients, part.coefficients...)
		}
	}
	rows, err := text.assemble(parts)
	return rows, coefficients, err
}

// supportRows is one block of a model's support vectors.
type supportRows struct {
	rows         *textRows
	coefficients []float64
}

func parseSupport(block lines.Block, source string, perRow int) (supportRows, error) {
	pairs := strings.Count(block.Text, ":")
	rows := &textRows{index: simd.Mapped(make([]int32, 0, pairs)), values: simd.Mapped(make([]float64, 0, pairs))}
	var coefficients []float64
	add := func(line string) error {
		if !strings.HasSuffix(line, "\n") {
			return errUnendedLine
		}
		line = strings.TrimSpace(line)
		row := line // from the last coefficient on, which stands in for a label
		for k := range perRow {
			row = strings.TrimLeft(line, " \t")
			c, n := decimal.Prefix(row, '.')
			if n == 0 || !endsField(row, n) {
				return fmt.Errorf("coefficient %d of %d is %.40q, which is not a finite number", k+1, perRow, firstField(row))
			}
			coefficients, line = append(coefficients, c), row[n:]
		}
		return rows.addRow(row)
	}
	number := block.Line
	for line := range strings.Lines(block.Text) {
		if strings.TrimSpace(line) != "" {
			if err := add(line); err != nil {
				return supportRows{}, data.Invalid("%s, line %d: %w", source, number, err)
			}
			rows.lines = append(rows.lines, number)
		}
		number++
	}
	return supportRows{rows, coefficients}, nil
}
