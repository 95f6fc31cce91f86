package risk

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// A Classifier is a fitted [Logistic] or [Centroid].
type Classifier struct {
	Solution
	// Classes lists the classes in sorted order.
	Classes []string `json:"classes"`
}

// Check implements [model.Checker].
func (c *Classifier) Check() error {
	if len(c.Classes) < 2 {
		return data.Invalid("a classifier has only %d classes", len(c.Classes))
	}
	return c.check(outputsOf(c.Classes))
}

// outputsOf returns the number of scores: one for two classes, positive for the later, and otherwise one each.
func outputsOf(classes []string) int {
	if len(classes) == 2 {
		return 1
	}
	return len(classes)
}

// Summary implements [model.Model].
func (c *Classifier) Summary() model.Summary {
	s := c.Solution.Summary()
	s.Classes = c.Classes
	return s
}

// Predict implements [model.Model]. It gives Class, with Score for two classes and
// ClassScores for more. A [Logistic] also gives Probabilities, and its Score is the log-odds.
func (c *Classifier) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	return c.Expansion.Read(ctx, d, c.read)
}

// ForRows implements [model.RowModel].
func (c *Classifier) ForRows(...model.Extra) model.RowFunc { return c.Expansion.ReadRows(c.read) }

func (c *Classifier) read(p *model.Prediction, scores []float64) {
	p.Classes = c.Classes
	multiclass.Label(p, scores)
	if _, logistic := c.Settings.(Logistic); !logistic {
		return
	}
	p.Probabilities = model.Reuse(p.Probabilities, p.Rows*len(c.Classes))
	if grain := par.Grain(16 * len(c.Classes)); p.Rows > grain {
		par.Ranges(p.Rows, grain, func(from, to int) { setProbabilities(p, from, to) })
	} else { // a single row must not allocate
		setProbabilities(p, 0, p.Rows)
	}
}

// setProbabilities takes the softmax of some rows' scores.
func setProbabilities(p *model.Prediction, from, to int) {
	classes := len(p.Classes)
	rows := p.Probabilities[from*classes : to*classes]
	for i := from; i < to; i++ {
		row := p.Probabilities[i*classes:][:classes]
		if classes == 2 {
			row[0], row[1] = 0, p.Score[i]
		} else {
			copy(row, p.ClassScores[i*classes:])
		}
		floats.AddConst(-row[p.Class[i]], row)
	}
	simd.Exp(rows)
	for row := range slices.Chunk(rows, classes) {
		floats.Scale(1/floats.Sum(row), row)
	}
}
