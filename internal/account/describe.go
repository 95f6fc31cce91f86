package account

import (
	"fmt"
	"strings"

	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
)

// A Description is what fit and inspect tell of a model. A fit that has not converged has one too.
type Description struct {
	Estimator model.Estimator
	model.Summary
	// Complete lists every input and every candidate.
	Complete bool
}

// descriptionParts each add one kind of fact, where the model has it, in the order of printing.
var descriptionParts = []func(Description, *Account){
	Description.AddTask,
	Description.AddInputs,
	Description.spec,
	Description.supportVectors,
	Description.reduction,
	Description.optimum,
	Description.learning,
	Description.evidence,
	Description.relevance,
	Description.candidates,
	Description.validation,
}

// AddTo adds all that there is to tell.
func (d Description) AddTo(r *Account) {
	r.Set("rows", d.Rows)
	for _, part := range descriptionParts {
		part(d, r)
	}
}

// AddTask adds what the model predicts.
func (d Description) AddTask(r *Account) {
	task := d.Estimator.Task()
	r.Set("task", task)
	if task.Supervised() {
		nameTargets(r, d.Input)
	}
	if d.Classes == nil {
		r.Line("Task", "%s", task)
		return
	}
	r.Set("classes", d.Classes)
	r.Line("Task", "%s, %s: %s", task, words.Count(len(d.Classes), "class"), words.Listing(d.Classes))
}

// AddInputs adds the columns that the model takes.
func (d Description) AddInputs(r *Account) {
	r.Set("input_count", d.Input.Inputs())
	if names := d.Input.Names(); names != nil {
		r.Set("inputs", names)
	}
	r.Line("Inputs", "%s", d.columns())
}

// columns counts the inputs, and names them where they have names.
func (d Description) columns() string {
	text, names := words.Count(d.Input.Inputs(), "column"), d.Input.Names()
	switch {
	case names == nil:
		return text
	case d.Complete:
		return text + ": " + strings.Join(names, ", ")
	}
	return text + ": " + words.Listing(names)
}

func (d Description) spec(r *Account) { r.Fact("spec", "Spec", spec.Format(d.Estimator)) }

func (d Description) supportVectors(r *Account) {
	if d.SupportVectors == 0 && d.Optimum == nil {
		return
	}
	r.Set("support_vectors", d.SupportVectors)
	if d.SupportVectors == 0 { // the model keeps weights in their place
		return
	}
	text := words.Count(d.SupportVectors, "support vector")
	if d.Rows > 0 {
		text += " from " + words.Count(d.Rows, "row")
	}
	r.Line("Support", "%s", text)
}

func (d Description) reduction(r *Account) {
	cost := d.Reduction
	if cost == nil {
		return
	}
	r.Set("reduction", cost)
	rows := words.Count(cost.Rows, "row")
	if cost.AtSupport {
		rows = "those"
	}
	from := words.Count(cost.From, "support vector")
	if d.Estimator.Task() == model.Regression {
		r.Line("Reduced", "from %s; on %s, predictions move by %s of their spread", from, rows, words.Percent(cost.Loss))
	} else {
		r.Line("Reduced", "from %s; %s of %s get another label", from, words.Percent(cost.Loss), rows)
	}
}

func (d Description) optimum(r *Account) {
	o := d.Optimum
	if o == nil {
		return
	}
	r.Set("converged", o.Converged)
	r.Set("objective", o.Objective)
	r.Set("duality_gap", o.DualityGap)
	r.Set("steps", o.Steps)
	state := "converged"
	if !o.Converged {
		state = "not converged"
	}
	r.Line("Solver", "%s after %s; objective %.7g, duality gap %.2g", state, words.Count(o.Steps, "step"), o.Objective, o.DualityGap)
}

func (d Description) learning(r *Account) {
	l := d.Learning
	if l == nil {
		return
	}
	r.Set("updates", l.Updates)
	r.Set("margin_errors", l.MarginErrors)
	r.Set("level", l.Level)
	r.Set("truncation_bound", l.Truncation)
	text := words.Count(l.Updates, "update")
	if l.Passes > 0 {
		r.Set("passes", l.Passes)
		text += " in " + words.Count(l.Passes, "pass")
	}
	if l.Margin == nil {
		r.Line("Learning", "%s; %s, at a level that is now %.4g", text, words.Count(l.MarginErrors, "margin error"), l.Level)
	} else {
		r.Set("margin", *l.Margin)
		r.Set("radius", l.Radius)
		r.Line("Learning", "%s; margin %.4g, radius %.4g", text, *l.Margin, l.Radius)
	}
	if l.Truncation > 0 {
		r.Line("Budget", "dropping old terms has moved a score by at most %.3g·√k(x,x)", l.Truncation)
	}
}

func (d Description) validation(r *Account) {
	v := d.Validation
	if v == nil {
		return
	}
	r.Set("validation", v)
	m := d.metric()
	against := ""
	if m.Needs != metrics.Densities {
		against = fmt.Sprintf(", against %s for a baseline that ignores the inputs", Figure(m, &v.Baseline))
	}
	b := r.Block(fmt.Sprintf("On new rows, expect %s of about %s%s.", m.Title, Figure(m, &v.Score), against), "")
	b.Note = fmt.Sprintf("This is the winner's %d-fold score on %s, so a little hopeful; cv allows for the search.", v.Folds, words.Count(v.Rows, "row"))
	if v.Folds == 1 {
		b.Note = fmt.Sprintf("This is the winner's score on %s that were held out.", words.Count(v.Rows, "row"))
	}
	if v.Nested {
		b.Note = fmt.Sprintf("This is from %d-fold cross-validation of the whole search, on %s.", v.Folds, words.Count(v.Rows, "row"))
	}
	if v.Forward && v.Folds > 0 {
		b.Note += fmt.Sprintf(" It holds for forecasts of up to %s ahead.", words.Count(v.Rows/v.Folds, "row"))
	}
	if against != "" && !m.Better(v.Score, v.Baseline) {
		b.Note += " The model does not beat the baseline; check the target and the inputs."
	}
}
