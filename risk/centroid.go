package risk

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Centroid gives a row the class whose mean μ is nearest in the kernel's feature
// space (Schölkopf and Smola 2002, section 1.2). A class's score is μ·φ(x) − ‖μ‖²/2.
// It has nothing to solve or to tune but the kernel, and ignores how large the classes are.
type Centroid struct {
	// Kernel defaults to a Gaussian on rescaled columns.
	Kernel kernel.Kernel `json:"kernel,omitempty"`
}

// Task implements [model.Estimator].
func (Centroid) Task() model.Task { return model.Classification }

// Train implements [model.Estimator].
func (c Centroid) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(c.Fit(ctx, d))
}

// Fit finds the means of d's classes.
func (c Centroid) Fit(ctx context.Context, d *data.Set) (*Classifier, error) {
	t, err := newClassification(d, options{name: "centroid", kernel: c.Kernel})
	if err != nil {
		return nil, err
	}
	rows := t.Len()
	if _, linear := kernel.AsLinear(t.kernel); linear {
		if t, err = t.ofMeans(); err != nil {
			return nil, err
		}
	}
	e, err := t.nearestMean(ctx)
	if err != nil {
		return nil, err
	}
	return &Classifier{Solution{Settings: Centroid{t.kernel}, Expansion: e, Rows: rows, Input: t.input}, t.classes}, nil
}

// ofMeans returns the classes' mean rows, which stand for all where the features are affine in the columns.
func (c classification) ofMeans() (classification, error) {
	totals, starts := make([]float64, len(c.classes)), []int{0}
	for i, class := range c.class {
		totals[class] += c.weights[i]
	}
	index, shares := make([]int32, 0, c.Len()), make([]float64, 0, c.Len())
	for class, rows := range c.members() {
		for _, i := range rows {
			index, shares = append(index, int32(i)), append(shares, c.weights[i]/totals[class])
		}
		starts = append(starts, len(index))
	}
	coefficients, err := data.NewSparse(c.Len(), starts, index, shares)
	if err != nil {
		return c, err
	}
	means, err := gram.Combine(coefficients, c.X)
	if err != nil {
		return c, err
	}
	rows := &data.Set{X: means, Columns: c.Columns, Numbering: c.Numbering}
	return classification{c.on(rows), c.classes, data.Positions[int](0, len(c.classes))}, nil
}

// members returns the rows of each class.
func (c classification) members() [][]int {
	members := make([][]int, len(c.classes))
	for i, class := range c.class {
		members[class] = append(members[class], i)
	}
	return members
}

// nearestMean returns the scores. Their rows are in order of class, so that each mean's coefficients are one stretch.
func (c classification) nearestMean(ctx context.Context) (*model.Expansion, error) {
	var (
		order        []int
		shares, bias []float64
	)
	starts, step := []int{0}, job.Steps(ctx, "training", len(c.classes))
	for _, rows := range c.members() {
		share, square, err := c.on(c.Subset(rows)).mean(ctx)
		if err != nil {
			return nil, err
		}
		order, shares, bias = append(order, rows...), append(shares, share...), append(bias, -square/2)
		starts = append(starts, len(order))
		step()
	}
	if len(c.classes) == 2 {
		floats.Scale(-1, shares[:starts[1]])
		starts, bias = []int{0, len(order)}, []float64{bias[1] - bias[0]}
	}
	coefficients, err := data.NewSparse(len(order), starts, data.Positions[int32](0, len(order)), shares)
	if err != nil {
		return nil, err
	}
	return c.expansion(c.Subset(order), coefficients, bias)
}

// mean returns each row's share in the mean of all, and that mean's squared norm.
func (t *training) mean(ctx context.Context) (shares []float64, square float64, err error) {
	shares = floats.ScaleTo(make([]float64, t.Len()), 1/floats.Sum(t.weights), t.weights)
	sums, err := kernelSums(ctx, t.kernel, t.Set, shares, t.Set, 0)
	if err != nil {
		return nil, 0, err
	}
	return shares, floats.Dot(shares, sums), nil
}
