package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/spec"
)

// A description is what fit and inspect tell of a model. A fit that has not converged has one too.
type description struct {
	estimator model.Estimator
	model.Summary
	complete bool // list every input and every candidate
}

// descriptionParts each add one kind of fact, where the model has it, in the order of printing.
var descriptionParts = []func(description, *report){
	description.target,
	description.inputs,
	description.spec,
	description.supportVectors,
	description.optimum,
	description.learning,
	description.candidates,
	description.validation,
}

func (d description) addTo(r *report) {
	r.set("rows", d.Rows)
	for _, part := range descriptionParts {
		part(d, r)
	}
}

func (d description) target(r *report) {
	task := d.estimator.Task()
	r.set("task", task)
	if task.Supervised() {
		nameTargets(r, d.Input)
	}
	if d.Classes == nil {
		r.line("Task", "%s", task)
		return
	}
	r.set("classes", d.Classes)
	r.line("Task", "%s, %s: %s", task, count(len(d.Classes), "class"), listing(d.Classes))
}

func (d description) inputs(r *report) {
	r.set("input_count", d.Input.Width+len(d.Input.Text))
	text := count(d.Input.Width+len(d.Input.Text), "column")
	if names := inputNames(d.Input); names != nil {
		r.set("inputs", names)
		if text += ": "; d.complete {
			text += strings.Join(names, ", ")
		} else {
			text += listing(names)
		}
	}
	r.line("Inputs", "%s", text)
}

// inputNames returns nil for columns that are known by position only.
func inputNames(schema data.Schema) []string {
	var names []string
	for _, c := range schema.Columns {
		names = append(names, c.Name)
	}
	return slices.Concat(names, schema.Text)
}

func (d description) spec(r *report) { r.fact("spec", "Spec", spec.Format(d.estimator)) }

func (d description) supportVectors(r *report) {
	if d.SupportVectors == 0 && d.Optimum == nil {
		return
	}
	r.set("support_vectors", d.SupportVectors)
	if d.SupportVectors == 0 { // the model keeps weights in their place
		return
	}
	if d.SupportVectors > 0 {
		r.line("Support", "%s from %s", count(d.SupportVectors, "support vector"), count(d.Rows, "row"))
	}
}

func (d description) optimum(r *report) {
	o := d.Optimum
	if o == nil {
		return
	}
	r.set("converged", o.Converged)
	r.set("objective", o.Objective)
	r.set("duality_gap", o.DualityGap)
	r.set("steps", o.Steps)
	state := "converged"
	if !o.Converged {
		state = "not converged"
	}
	r.line("Solver", "%s after %s; objective %.7g, duality gap %.2g", state, count(o.Steps, "step"), o.Objective, o.DualityGap)
}

func (d description) learning(r *report) {
	l := d.Learning
	if l == nil {
		return
	}
	r.set("updates", l.Updates)
	r.set("margin_errors", l.MarginErrors)
	r.set("level", l.Level)
	r.set("truncation_bound", l.Truncation)
	text := count(l.Updates, "update")
	if l.Passes > 0 {
		r.set("passes", l.Passes)
		text += " in " + count(l.Passes, "pass")
	}
	if l.Margin == nil {
		r.line("Learning", "%s; %s, at a level that is now %.4g", text, count(l.MarginErrors, "margin error"), l.Level)
	} else {
		r.set("margin", *l.Margin)
		r.set("radius", l.Radius)
		r.line("Learning", "%s; margin %.4g, radius %.4g", text, *l.Margin, l.Radius)
	}
	if l.Truncation > 0 {
		r.line("Budget", "dropping old terms has moved a score by at most %.3g·√k(x,x)", l.Truncation)
	}
}

func (d description) validation(r *report) {
	v := d.Validation
	if v == nil {
		return
	}
	r.set("validation", v)
	m := d.metric()
	b := r.block(fmt.Sprintf("On new rows, expect %s of about %s, against %s for a baseline that ignores the inputs.", m.Title, figure(m, &v.Score), figure(m, &v.Baseline)), "")
	b.note = fmt.Sprintf("This is the winner's %d-fold score on %s, so a little hopeful; cv allows for the search.", v.Folds, count(v.Rows, "row"))
	if v.Nested {
		b.note = fmt.Sprintf("This is from %d-fold cross-validation of the whole search, on %s.", v.Folds, count(v.Rows, "row"))
	}
}
