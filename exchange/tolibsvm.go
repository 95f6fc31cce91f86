package exchange

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/outputs"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/svm"
)

// ToLIBSVM returns m as a LIBSVM model, with a Range if it scales or drops
// columns. Feature j is the model's input column j, from 1. Classes that are
// not all integers get the labels 1, 2, … in sorted order.
//
// LIBSVM gives a tied vote to the class that its file lists first, and a fitted
// model goes by the scores. A notice says so wherever that can change a label.
func ToLIBSVM(ctx context.Context, m model.Model, o Options) (*libsvm.Model, error) {
	p, err := takeApart(m, "LIBSVM", o)
	if err != nil {
		return nil, err
	}
	columns := newColumnMap(p.input)
	for _, t := range p.transforms {
		if !columns.follow(t) {
			return nil, p.refuse("%s; a range file only shifts and scales each column. ONNX can hold more", stepName(t))
		}
	}
	e, err := p.plainExpansion(columns)
	if err != nil {
		return nil, err
	}
	out := &libsvm.Model{Type: p.machineType(), Expansion: e}
	if out.Range, err = columns.rangeFile(); err != nil {
		return nil, p.refuse("%v", err)
	}
	switch {
	case p.task == model.Classification:
		err = p.addClasses(ctx, out)
	case p.task == model.Novelty:
		e.Bias[0] -= p.slack
	case e.Outputs() > 1:
		err = p.refuse("several targets. ONNX can")
	case p.calibration != nil:
		out.Sigma = new(p.calibration.Radius / laplaceRadius(p.calibration.Settings.Coverage))
		job.Notice(ctx, "svm-predict writes no intervals; the model has the Laplace scale that gives the same ones, at their usual width")
	}
	if err != nil {
		return nil, err
	}
	return out, out.Check()
}

func (p *parts) machineType() libsvm.Type {
	switch p.settings.(type) {
	case svm.NuSVC:
		return libsvm.NuSVC
	case svm.NuSVR:
		return libsvm.NuSVR
	}
	return map[model.Task]libsvm.Type{model.Classification: libsvm.CSVC, model.Regression: libsvm.EpsilonSVR, model.Novelty: libsvm.OneClass}[p.task]
}

// plainExpansion returns the expansion with one of LIBSVM's kernels. What the
// kernel did to the columns goes into their map, and its factor into the coefficients.
func (p *parts) plainExpansion(columns *columnMap) (_ *model.Expansion, err error) {
	e, factor := p.expansion, 1.0
	k, rows := e.Kernel, e.Rows
	for {
		if scaled, ok := k.(kernel.Scaled); ok && scaled.Factor > 0 {
			k, factor = scaled.Kernel, factor*scaled.Factor
		} else if embedding, ok := k.(kernel.Embedding); ok && columns.follow(k) {
			if rows, err = embedding.Embed(rows); err != nil {
				return nil, err
			}
			k = embedding.Inner()
		} else {
			break
		}
	}
	if k = plainKernel(k); k == nil {
		return nil, p.refuse("the kernel %s; it has linear, poly, rbf and tanh", spec.FormatKernel(e.Kernel))
	}
	sources := make([]outputs.Source, e.Outputs())
	for output := range sources {
		sources[output] = outputs.Source{Output: output, Factor: factor}
	}
	plain, err := outputs.Combine(e, sources...)
	if err != nil {
		return nil, err
	}
	plain.Kernel, plain.Bias, plain.Tolerance = k, slices.Clone(e.Bias), 0
	plain.Rows = &data.Set{X: columns.atSources(rows.X), Numbering: columns.numbering, Target: rows.Target}
	return plain, nil
}

// plainKernel returns k with the parameters that LIBSVM names, or nil.
func plainKernel(k kernel.Kernel) kernel.Kernel {
	switch k := k.(type) {
	case kernel.Linear, kernel.Poly, kernel.Tanh:
		return k
	case kernel.Formula:
		if form := k.Form(); form.Of == kernel.SquaredDistance && len(form.Steps) == 1 {
			if step, ok := form.Steps[0].(kernel.Exp); ok {
				return kernel.RBF{Gamma: -step.Rate}
			}
		}
	}
	return nil
}

func (p *parts) addClasses(ctx context.Context, out *libsvm.Model) error {
	if !p.pairwise {
		return p.refuse("a score for each class; it has one for each pair. ONNX can")
	}
	sigmoids, err := p.sigmoids(ctx)
	if err != nil {
		return err
	}
	from := data.Positions[int](0, len(p.classes))
	if p.precedence != nil {
		slices.SortStableFunc(from, func(a, b int) int { return p.precedence[a] - p.precedence[b] })
	} else if len(from) > 2 && sigmoids == nil {
		job.Notice(ctx, "on a tied vote svm-predict takes the first of the classes, and kernfit the best scored; all other rows agree")
	}
	labels, rows := integerLabels(ctx, p.classes), out.Expansion.Rows
	place := map[string]int{}
	for c, class := range from {
		out.Labels, place[p.classes[class]] = append(out.Labels, labels[class]), c
	}
	out.Class = make([]int, rows.Len()) // with one machine, a row's class has no effect
	for i := 0; rows.Target != nil && i < rows.Len(); i++ {
		out.Class[i] = place[rows.Target.Label(i)]
	}
	out.Expansion, out.Sigmoids, err = outputs.SwapSides(out.Expansion, sigmoids, from)
	return err
}

// sigmoids returns those by which svm-predict -b 1 gives the model's probabilities, if it has any.
func (p *parts) sigmoids(ctx context.Context) (sigmoids []calibrate.Sigmoid, err error) {
	const advice = "; --uncalibrated exports the model inside, and ONNX can hold both"
	switch c := p.calibration; {
	case c == nil && p.logistic:
		return []calibrate.Sigmoid{{Slope: 1}}, nil
	case c == nil:
		return nil, nil
	case c.Settings.Decides():
		return nil, p.refuse("labels that are set by a cost, a precision or a recall" + advice)
	case c.Sharpness != 0 && c.Sharpness != 1:
		return nil, p.refuse("calibrate's probabilities for more than two classes, which are sharpened" + advice)
	case !c.BaseLabels:
		job.Notice(ctx, "the model is calibrated, so its labels are those of svm-predict -b 1")
	}
	return p.calibration.Sigmoids, nil
}

func integerLabels(ctx context.Context, classes []string) []int {
	labels, numbered := make([]int, len(classes)), make([]string, len(classes))
	whole := true
	for c, name := range classes {
		label, err := strconv.Atoi(name)
		whole = whole && err == nil && strconv.Itoa(label) == name && label >= math.MinInt32 && label <= math.MaxInt32
		labels[c], numbered[c] = label, strconv.Itoa(c+1)+" for "+name
	}
	if whole {
		return labels
	}
	job.Notice(ctx, "LIBSVM's labels are integers, so the model answers %s", strings.Join(numbered, ", "))
	return data.Positions[int](1, len(classes)+1)
}
