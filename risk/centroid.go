package risk

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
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
	members := make([][]int, len(t.classes))
	for i, class := range t.class {
		members[class] = append(members[class], i)
	}
	// The rows are put in order of class, so that each mean's coefficients are one stretch.
	var (
		order        []int
		shares, bias []float64
	)
	starts, step := []int{0}, job.Steps(ctx, "training", len(members))
	for _, rows := range members {
		share, square, err := t.on(t.Subset(rows)).mean(ctx)
		if err != nil {
			return nil, err
		}
		order, shares, bias = append(order, rows...), append(shares, share...), append(bias, -square/2)
		starts = append(starts, len(order))
		step()
	}
	if len(members) == 2 {
		floats.Scale(-1, shares[:starts[1]])
		starts, bias = []int{0, len(order)}, []float64{bias[1] - bias[0]}
	}
	index := make([]int32, len(order))
	for k := range index {
		index[k] = int32(k)
	}
	coefficients, err := data.NewSparse(len(order), starts, index, shares)
	if err != nil {
		return nil, err
	}
	e, err := t.expansion(t.Subset(order), coefficients, bias)
	if err != nil {
		return nil, err
	}
	return &Classifier{Solution{Settings: Centroid{t.kernel}, Expansion: e, Rows: t.Len(), Input: t.Schema()}, t.classes}, nil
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
