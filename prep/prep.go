// Package prep turns the columns of a table into the numbers that a kernel
// needs. A [Step] is fitted to training rows, and the [Transform] that results
// treats all later rows alike. Package pipeline makes steps part of a model.
//
// Weights count as repeated rows. The scaling steps work on measurements, and
// leave the columns of categories and words as they are. A column that is
// constant in training has no effect where the data has a target; without one,
// any move in it is a long way (see [kernel.ConstantSpread]).
package prep

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A Step is a plain struct of settings, whose zero value works.
type Step interface {
	// Fit learns the transform from the training rows d. It changes neither the step nor d.
	Fit(ctx context.Context, d *data.Set) (Transform, error)
}

// A Transform is a fitted step. It is safe for concurrent use. To be saved
// with a model, its type needs a name from [model.Register].
type Transform interface {
	// Apply returns the rows of d with new columns. d has the columns of the training rows, in their order.
	Apply(ctx context.Context, d *data.Set) (*data.Set, error)
}

// A TextReader is a step, an estimator or a kernel that takes text as it is.
// A pipeline that holds one, at any depth, leaves that text unencoded.
type TextReader interface {
	// ReadsText names the columns. With no names it takes those that hold
	// free text or sequences or, if there are none, every text column.
	ReadsText() []string
}

// Raw is the step that does nothing. Like any written step, it tells the model
// to take the columns in the units that they have.
type Raw struct{}

// Fit implements [Step].
func (r Raw) Fit(context.Context, *data.Set) (Transform, error) { return r, nil }

// Apply returns d.
func (Raw) Apply(_ context.Context, d *data.Set) (*data.Set, error) { return d, nil }

// numericRows returns the rows that a step on numbers learns from.
func numericRows(ctx context.Context, d *data.Set) (*data.Set, error) {
	d, err := trainingRows(ctx, d)
	if err != nil {
		return nil, err
	}
	return d, d.CheckFinite()
}

// trainingRows returns the rows of positive weight, with the target if they have one.
func trainingRows(ctx context.Context, d *data.Set) (*data.Set, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return d.ForAnyTargets(d != nil && d.Target != nil)
}

// checkWidth reports rows that cannot be like training rows of the given width.
func checkWidth(d *data.Set, width int) error {
	if err := d.Check(); err != nil {
		return err
	}
	if d.Numbering == data.Fixed && d.X.Width() != width {
		return data.Invalid("the data has %d columns, but the step was fitted on %d", d.X.Width(), width)
	}
	return nil
}

func init() {
	model.Define("raw", Raw{}, "leaves the columns in their own units")
	model.Define("encode", Encode{}, "the automatic encoding of categories and missing cells, with your own settings")
	model.Define("center", Center{}, "subtracts each column's mean")
	model.Define("standardize", Standardize{}, "gives each column mean 0 and variance 1")
	model.Define("range", Range{}, "maps each column onto the range from low to high")
	model.Define("tame", Tame{}, "pulls in heavy tails, and then standardises")
	model.Define("whiten", Whiten{}, "principal components of variance 1")
	model.Define("ica", ICA{}, "independent components")
	model.Define("polynomial", Polynomial{}, "all products of up to degree columns")
	model.Define("tfidf", TFIDF{}, "weighted counts of the words and characters in text")

	model.Register("map", Map{})
	model.Register("prep.encoding", &Encoding{})
	model.Register("prep.narrowing", &Narrowing{})
	model.Register("prep.affine", &Affine{})
	model.Register("prep.compression", &Compression{})
	model.Register("prep.projection", &Projection{})
	model.Register("prep.vocabularies", &Vocabularies{})
	model.Register("prep.monomials", &Monomials{})
	model.Register("prep.mapping", &Mapping{})
}
