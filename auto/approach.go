package auto

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
)

// An approach is a preparation and a kernel, whose numbers are yet to be searched.
type approach struct {
	steps    []prep.Step
	kernel   kernel.Kernel
	onlyText bool
}

// pipeline returns an estimator after some steps, with an encoding that flags missing cells where that is called for.
func (s search) pipeline(steps []prep.Step, e model.Estimator) pipeline.Pipeline {
	if s.flag != nil {
		steps = slices.Concat([]prep.Step{prep.Encode{Flag: s.flag}}, steps)
	}
	return pipeline.Pipeline{Steps: steps, Estimator: e}
}

// prepare returns the rows as the kernel of an approach gets them.
func (s search) prepare(ctx context.Context, d *data.Set, a approach) (*data.Set, error) {
	d, err := apply(ctx, d, slices.Concat([]prep.Step{prep.Encode{Flag: s.flag}, prep.Narrow{}}, a.steps)...)
	if err != nil {
		return nil, err
	}
	d = new(*d)
	d.Prepared = d.Prepared || len(a.steps) > 0
	return d, nil
}

// apply fits each step to the rows, and passes them through it.
func apply(ctx context.Context, d *data.Set, steps ...prep.Step) (*data.Set, error) {
	for _, step := range steps {
		transform, err := step.Fit(ctx, d)
		if err != nil {
			return nil, err
		}
		if d, err = transform.Apply(ctx, d); err != nil {
			return nil, err
		}
	}
	return d, nil
}

const (
	// wideColumns is the width from which a linear model is often as good as any, and much faster.
	wideColumns = 500
	// heavyTail is a distance from the mean, in standard deviations, that one normal row in a million reaches.
	heavyTail = 5
	// likeRanges bounds the widest column's range, as a multiple of the median one, among columns in common units.
	likeRanges = 4
)

// approaches lists those that suit the columns of d, the one to prefer in a tie first.
func (s search) approaches(ctx context.Context, d *data.Set) ([]approach, error) {
	d, err := s.prepare(job.Quiet(ctx), d, approach{})
	if err != nil {
		return nil, err
	}
	gaussian, linear := kernel.RBF{}, kernel.Linear{}
	raw, tame := []prep.Step{prep.Raw{}}, []prep.Step{prep.Tame{}}
	if len(d.Text) > 0 {
		if d.X.Width() == 0 {
			return []approach{{steps: []prep.Step{prep.TFIDF{}}, kernel: linear, onlyText: true}}, nil
		}
		steps := []prep.Step{prep.TFIDF{}, prep.Tame{}}
		return []approach{{steps: steps, kernel: linear}, {steps: steps, kernel: gaussian}}, nil
	}
	columns := shapeOf(d)
	var list []approach
	if d.X.Width() >= wideColumns && columns.likeUnits {
		list = append(list, approach{steps: raw, kernel: linear})
	}
	if columns.likeUnits {
		list = append(list, approach{steps: raw, kernel: gaussian})
	}
	if !columns.binary {
		list = append(list, approach{kernel: gaussian}) // the kernel rescales each column
	}
	if columns.heavyTailed {
		list = append(list, approach{steps: tame, kernel: gaussian})
	}
	return list, nil
}

// A shape is what the spread of the columns says of how to scale them.
type shape struct {
	binary      bool // all cells are 0 or 1
	likeUnits   bool // the columns span like ranges, as pixels do
	heavyTailed bool // some column that is not binary has far outliers
}

func shapeOf(d *data.Set) shape {
	mean, spread := d.X.Spreads(d.Weights)
	least, most := d.X.Extremes()
	graded := make([]bool, len(mean))
	for i := range d.Len() {
		row := d.X.Row(i)
		for k, x := range row.Values {
			if x != 0 && x != 1 {
				graded[row.Column(k)] = true
			}
		}
	}
	s, ranges := shape{binary: !slices.Contains(graded, true)}, []float64{}
	for j, sd := range spread {
		if sd > 0 {
			ranges = append(ranges, most[j]-least[j])
			s.heavyTailed = s.heavyTailed || graded[j] && max(most[j]-mean[j], mean[j]-least[j]) > heavyTail*sd
		}
	}
	slices.Sort(ranges)
	s.likeUnits = s.binary || len(ranges) > 1 && ranges[len(ranges)-1] <= likeRanges*ranges[(len(ranges)-1)/2]
	return s
}
