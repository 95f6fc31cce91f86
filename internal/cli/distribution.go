package cli

import (
	"context"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/smooth"
)

// distributionFlags ask predict for more of a distribution than its usual columns.
type distributionFlags struct {
	CDF       bool
	Quantiles []float64
	Modes     int
}

const mostModes = 100

func (f *distributionFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.CDF, "cdf", false, "add the probability below the row's value or target, for a density")
	flags.Float64SliceVar(&f.Quantiles, "quantiles", nil, "add a conditional density's quantiles at these `LEVELS`, as in 0.1,0.9")
	flags.IntVar(&f.Modes, "modes", 0, "add a conditional density's `N` likeliest peaks")
	flags.Lookup("quantiles").DefValue = ""
	completeWords(command, "quantiles")
	completeWords(command, "modes")
}

// addColumns adds what the flags ask for at the rows of d.
func (f distributionFlags) addColumns(ctx context.Context, r *records.List, m model.Model, d *data.Set) error {
	if !f.CDF && f.Quantiles == nil && f.Modes == 0 {
		return nil
	}
	if f.Modes < 0 || f.Modes > mostModes {
		return data.Invalid("--modes %d: ask for 1 to %d", f.Modes, mostModes)
	}
	if p, ok := model.As[*pipeline.Model](m); ok {
		var err error
		if d, err = p.Prepare(ctx, d); err != nil {
			return err
		}
	}
	if conditional, ok := model.As[*smooth.ConditionalDensity](m); ok {
		return f.addConditional(ctx, r, conditional, d)
	}
	if f.Quantiles != nil || f.Modes != 0 {
		return data.Invalid("--quantiles and --modes need the model conditional; for the quantiles of a density, use inspect --quantiles")
	}
	density, err := distributionIn(m)
	if err != nil {
		return err
	}
	below, err := density.CDF(ctx, d)
	r.AddValues(below, "", "cdf")
	return err
}

func (f distributionFlags) addConditional(ctx context.Context, r *records.List, m *smooth.ConditionalDensity, d *data.Set) (err error) {
	var below []float64
	var quantiles, modes [][]float64
	if f.CDF {
		below, err = m.CDF(ctx, d)
	}
	if f.Quantiles != nil && err == nil {
		quantiles, err = m.Quantiles(ctx, d, f.Quantiles...)
	}
	if f.Modes > 0 && err == nil {
		modes, err = m.Modes(ctx, d)
	}
	r.AddValues(below, "", "cdf")
	kind := m.Summary().Input.TargetKind
	for k, level := range f.Quantiles {
		r.AddOfKind(kind, "q_"+words.Exact(level), func(i int) float64 { return quantiles[i][k] })
	}
	for k := range f.Modes {
		r.AddOfKind(kind, "mode_"+strconv.Itoa(k+1), func(i int) float64 {
			if k >= len(modes[i]) {
				return math.NaN()
			}
			return modes[i][k]
		})
	}
	return err
}

// densityRecords lists a density's quantiles at some levels or, with none, its values on a grid.
func densityRecords(ctx context.Context, m model.Model, levels []float64, count int) (key string, r records.List, _ error) {
	density, err := distributionIn(m)
	if err != nil {
		return "", r, err
	}
	if levels != nil {
		values, err := density.Quantiles(ctx, levels...)
		r.Rows = len(values)
		r.AddValues(levels, "", "level")
		kind := data.Number
		if columns := m.Summary().Input.Columns; len(columns) == 1 {
			kind = columns[0].Kind
		}
		r.AddOfKind(kind, "quantile", func(i int) float64 { return values[i] })
		return "quantiles", r, err
	}
	grid, err := density.Grid(ctx, count)
	if err != nil {
		return "", r, err
	}
	r.Rows = len(grid.Density)
	r.AddValues(grid.Density, "", "density")
	r.Prepend(setRecords(grid.Points))
	return "grid", r, nil
}
