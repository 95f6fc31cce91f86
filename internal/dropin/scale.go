package dropin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/atomicfile"
	"github.com/kernfit/kernfit/libsvm"
)

const scaleUsage = `Usage: svm-scale [options] data_filename
Writes the rows, with each feature scaled to one interval, to standard output.
options:
  -l lower        lower end of scaled features (-1)
  -u upper        upper end of scaled features (1)
  -y lower upper  scale the targets too, to this interval
  -s file         save the scaling in a range file
  -r file         scale as a range file says
`

type scaleOptions struct {
	features                libsvm.Interval
	targets                 *libsvm.Interval
	input, saveTo, readFrom string
}

func parseScale(args []string) (*scaleOptions, error) {
	o, a := &scaleOptions{features: libsvm.Interval{Min: -1, Max: 1}}, arguments{rest: args}
	for a.next() {
		switch a.option {
		case "-l":
			o.features.Min = a.number()
		case "-u":
			o.features.Max = a.number()
		case "-y":
			o.targets = &libsvm.Interval{Min: a.number(), Max: a.number()}
		case "-s":
			o.saveTo = a.text()
		case "-r":
			o.readFrom = a.text()
		default:
			a.unknown()
		}
	}
	files, err := a.files(1, 1)
	switch {
	case err != nil:
		return nil, err
	case o.features.Min >= o.features.Max, o.targets != nil && o.targets.Min >= o.targets.Max:
		return nil, errors.New("inconsistent lower/upper specification")
	case o.saveTo != "" && o.readFrom != "":
		return nil, errors.New("cannot use -r and -s simultaneously")
	}
	o.input = files[0]
	return o, checkOutput(o.saveTo, "", o.input)
}

func runScale(ctx context.Context, c *console, args []string) error {
	o, err := parseScale(args)
	if err != nil {
		return err
	}
	d, err := c.readRows(ctx, o.input)
	if err != nil {
		return err
	}
	if d.Numbering == data.FromZero {
		c.warn("minimal feature index is 0, but indices should start from 1")
	}
	r, err := o.scaling(c, d)
	if err != nil {
		return err
	}
	if o.saveTo != "" {
		if err := atomicfile.Write(o.saveTo, r.Write); err != nil {
			return err
		}
	}
	return writeScaled(ctx, c, r, d)
}

// scaling measures the rows, or reads the range file, whose limits overrule the options.
func (o *scaleOptions) scaling(c *console, d *data.Set) (*libsvm.Range, error) {
	varying := libsvm.MeasureFeatures(d)
	r := &libsvm.Range{To: o.features, Features: varying}
	if o.readFrom != "" {
		var err error
		if r, err = libsvm.LoadRange(o.readFrom); err != nil {
			return nil, err
		}
		byIndex := func(a, b libsvm.Feature) int { return cmp.Compare(a.Index, b.Index) }
		for _, f := range varying {
			if _, known := slices.BinarySearchFunc(r.Features, f, byIndex); !known {
				c.warn("feature index %d appeared in file %s was not seen in the scaling factor file %s. The feature is scaled to 0.",
					f.Index, o.input, o.readFrom)
			}
		}
	}
	if y := d.Target.Values; o.targets != nil && r.Target == nil {
		r.Target = &libsvm.Mapping{From: libsvm.Interval{Min: slices.Min(y), Max: slices.Max(y)}, To: *o.targets}
	}
	return r, nil
}

// writeScaled scales a batch of rows at a time, because sparse rows may come out dense.
func writeScaled(ctx context.Context, c *console, r *libsvm.Range, d *data.Set) error {
	const cellsPerBatch, fewestRows = 1 << 20, 16
	before, after := 0, 0
	for rows := range slices.Chunk(data.Positions[int](0, d.Len()), max(fewestRows, cellsPerBatch/(1+len(r.Features)))) {
		scaled, err := r.Scale(d.Subset(rows))
		if err != nil {
			return err
		}
		if err := libsvm.WriteText(ctx, c.stdout, scaled); err != nil {
			return err
		}
		for _, i := range rows {
			before += nonzeros(d.X.Row(i).Values)
		}
		after += scaled.X.Stored()
	}
	if after > before {
		c.warn("original #nonzeros %d\n       > new      #nonzeros %d\n"+
			"With -l 0, features that are sparse and not negative stay sparse.", before, after)
	}
	return nil
}

func nonzeros(values []float64) int {
	n := 0
	for _, x := range values {
		if x != 0 {
			n++
		}
	}
	return n
}
