package dropin

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/atomicfile"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
)

// A trainer fits models to the rows of one file, or to some of them.
type trainer struct {
	trainOptions
	*console
	kernel kernel.Kernel
	all    *data.Set
	// serials holds, under a precomputed kernel, each row's serial number less one.
	serials []int
	// used holds, for very wide rows, the column of the file behind each of all.
	used   []int
	random *cRandom
}

func runTrain(ctx context.Context, c *console, args []string) error {
	o, err := parseTrain(c, args)
	if err != nil {
		return err
	}
	d, err := c.readRows(ctx, o.input)
	if err != nil {
		return err
	}
	t, err := newTrainer(c, o, d)
	if err != nil {
		return err
	}
	if o.megabytes > 0 {
		const bytesPerValue = 24 // the rows, and the engine's copies of them
		ctx = job.WithMemory(ctx, int64(min(o.megabytes, 1<<40)*(1<<20))+bytesPerValue*int64(t.all.X.Stored()))
	}
	if o.folds > 0 {
		return t.reportCrossValidation(ctx)
	}
	m, err := t.train(ctx, t.all)
	if err != nil {
		return err
	}
	if t.serials != nil || t.used != nil {
		m.Expansion = t.asInFile(m.Expansion, d.X.Width())
	}
	if err := atomicfile.Write(o.output, func(w io.Writer) error { return m.Write(ctx, w) }); err != nil {
		return fmt.Errorf("can't save model to file %s: %w", o.output, err)
	}
	return nil
}

func newTrainer(c *console, o *trainOptions, d *data.Set) (t *trainer, err error) {
	t = &trainer{trainOptions: *o, console: c, all: d, random: newCRandom()}
	if t.settings.Gamma == 0 {
		t.settings.Gamma = 1 / float64(max(1, libsvm.HighestIndex(d)))
	}
	if t.kernel, err = t.settings.Kernel(); err != nil {
		return nil, err
	}
	if t.settings.Type == libsvm.Precomputed {
		if t.serials, err = libsvm.Serials(d, libsvm.HighestIndex(d)); err != nil {
			return nil, err
		}
		if t.all, err = square(d, t.serials); err != nil {
			return nil, err
		}
	} else if d.X.IsHollow() {
		t.used = d.X.UsedColumns()
		t.all = d.WithX(d.X.Select(t.used), nil)
	}
	if t.kind.Task() == model.Classification {
		return t, t.checkClasses()
	}
	return t, nil
}

// square returns the kernel matrix among the rows of d, which may be any of the rows that its columns stand for.
func square(d *data.Set, serials []int) (*data.Set, error) {
	n := d.Len()
	// Absent values are 0, but a small file must not ask for a huge matrix.
	const smallMatrix, mostCellsPerValue = 1 << 24, 16
	if n*n > max(smallMatrix, mostCellsPerValue*d.X.Stored()) {
		return nil, fmt.Errorf("%s: a precomputed kernel needs each row's value with all %d rows, but most are missing", d.Source, n)
	}
	values := make([]float64, n*n)
	par.Ranges(n, par.Grain(n), func(from, to int) {
		for i := from; i < to; i++ {
			row := d.X.Row(i)
			for j, id := range serials {
				values[i*n+j] = row.At(id + 1)
			}
		}
	})
	x, err := data.NewDense(n, n, values)
	d = d.WithX(x, nil)
	d.Numbering = data.FromOne
	return d, err
}

// asInFile returns e with its columns back in their places, or else with its rows known by their serial numbers.
func (t *trainer) asInFile(e *model.Expansion, width int) *model.Expansion {
	rows := *e.Rows
	if t.used != nil {
		rows.X = rows.X.Move(width, func(j int) int { return t.used[j] })
	} else {
		rows.IDs = make([]int, rows.Len())
		for i := range rows.IDs {
			rows.IDs[i] = t.serials[e.Rows.ID(i)]
		}
	}
	return &model.Expansion{Kernel: e.Kernel, Rows: &rows, Coefficients: e.Coefficients, Bias: e.Bias}
}

func (t *trainer) checkClasses() error {
	for i, y := range t.all.Target.Values {
		if y != math.Trunc(y) || y < math.MinInt32 || y > math.MaxInt32 {
			return fmt.Errorf("%s: the label is %v, but a class must be a 32-bit integer; for regression use -s 3 or -s 4", t.all.Place(i), y)
		}
	}
	g := group(t.all)
	for _, label := range slices.Sorted(maps.Keys(t.weights)) {
		if !slices.Contains(g.labels, label) {
			t.warn("class label %d specified in weight is not found", label)
		}
	}
	if t.kind == libsvm.NuSVC && len(t.weights) > 0 {
		t.warn("class weights have no effect on nu-SVC")
	}
	if most := g.largestNu(); t.kind == libsvm.NuSVC && t.nu > most {
		return fmt.Errorf("specified nu is infeasible: the sizes of these classes allow at most %s", brief(most))
	}
	return nil
}

// train fits a model to some of the rows, and prints LIBSVM's lines about it.
func (t *trainer) train(ctx context.Context, d *data.Set) (m *libsvm.Model, err error) {
	if t.kind.Task() == model.Classification {
		return t.trainClassifier(ctx, d, group(d))
	}
	fitted, err := t.solve(ctx, d, nil)
	if err != nil {
		return nil, err
	}
	m = &libsvm.Model{Type: t.kind, Expansion: fitted.Expansion}
	r := newReport(m, 0, fitted, 0, d.Len())
	r.upper, r.lower = t.cost, t.cost
	t.print(r)
	switch {
	case t.probabilities && t.kind == libsvm.OneClass:
		m.DensityMarks, err = t.densityMarks(ctx, m, d)
	case t.probabilities:
		m.Sigma, err = t.laplaceScale(ctx, d)
	}
	return m, err
}
