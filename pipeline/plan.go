package pipeline

import (
	"context"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/online"
	"github.com/kernfit/kernfit/prep"
)

// A plan is all that decides how a pipeline prepares its rows.
type plan struct {
	encode                prep.Encode
	steps                 []prep.Step
	supervised, forecasts bool
}

func (p Pipeline) plan(d *data.Set) plan {
	plan := plan{steps: p.Steps, supervised: p.Task().Supervised()}
	if len(p.Steps) > 0 {
		if encode, written := p.Steps[0].(prep.Encode); written {
			plan.encode, plan.steps = encode, p.Steps[1:]
		}
	}
	switch e := p.Estimator.(type) {
	case calibrate.Calibrate, online.Estimator:
		plan.encode.Alarms = !plan.supervised
	case forecaster:
		plan.forecasts = len(plan.steps) == 0
	default:
		plan.encode.Density = e.Task() == model.Density
	}
	if len(d.Text) > 0 {
		plan.encode.Readers = textReaders(reflect.ValueOf(p), map[uintptr]bool{})
	}
	return plan
}

// textReaders searches settings and all that they hold, so that no wrapper or
// composite kernel needs to speak for its parts. It follows each pointer once.
func textReaders(settings reflect.Value, followed map[uintptr]bool) []prep.TextReader {
	kind := settings.Kind()
	if !settings.IsValid() || !settings.CanInterface() || kind == reflect.Pointer && (settings.IsNil() || followed[settings.Pointer()]) {
		return nil
	}
	if reader, ok := settings.Interface().(prep.TextReader); ok {
		return []prep.TextReader{reader}
	}
	if on, ok := settings.Interface().(kernel.On); ok && kernel.ReadsText(on.Kernel) {
		return []prep.TextReader{namedText(on.Columns)}
	}
	var found []prep.TextReader
	switch kind {
	case reflect.Pointer:
		followed[settings.Pointer()] = true
		return textReaders(settings.Elem(), followed)
	case reflect.Interface:
		return textReaders(settings.Elem(), followed)
	case reflect.Struct:
		for _, field := range settings.Fields() {
			found = append(found, textReaders(field, followed)...)
		}
	case reflect.Slice:
		for _, element := range settings.Seq2() {
			found = append(found, textReaders(element, followed)...)
		}
	default:
	}
	return found
}

// namedText stands for a string kernel that is restricted to these columns.
type namedText []string

func (names namedText) ReadsText() []string { return names }

// unread names the free text of d that no reader takes.
func (p plan) unread(d *data.Set) []string {
	names := d.Schema().Text
	for _, reader := range p.encode.Readers {
		taken := reader.ReadsText()
		names = slices.DeleteFunc(names, func(name string) bool { return len(taken) == 0 || slices.Contains(taken, name) })
	}
	return names
}

// fit fits each step to the train rows of d, or to all if train is nil, and prepares all rows.
func (p plan) fit(ctx context.Context, d *data.Set, train []int) ([]prep.Transform, *data.Set, error) {
	return p.run(ctx, d, func(step prep.Step, d *data.Set, _ []prep.Transform) (prep.Transform, error) {
		if train != nil {
			d = d.Subset(train)
		}
		return step.Fit(ctx, d)
	})
}

// run takes d through the steps. Fit gets each with the rows and the transforms so far.
func (p plan) run(ctx context.Context, d *data.Set, fit func(prep.Step, *data.Set, []prep.Transform) (prep.Transform, error)) ([]prep.Transform, *data.Set, error) {
	var transforms []prep.Transform
	run := func(step prep.Step) error {
		transform, err := fit(step, d, transforms)
		if err != nil {
			return err
		}
		if step == (prep.Narrow{}) && transform == (prep.Raw{}) {
			return nil
		}
		transforms = append(transforms, transform)
		d, err = transform.Apply(ctx, d)
		return err
	}
	if !p.supervised {
		d = d.WithTarget(nil)
	}
	if err := run(p.encode); err != nil {
		return nil, nil, err
	}
	steps := p.steps
	if names := p.unread(d); len(names) > 0 {
		steps = slices.Insert(slices.Clone(steps), 0, prep.Step(prep.TFIDF{On: names}))
	}
	for _, step := range slices.Concat([]prep.Step{prep.Narrow{}}, steps) {
		if err := run(step); err != nil {
			return nil, nil, err
		}
	}
	prepared := *d
	prepared.Prepared = d.Prepared || len(p.steps) > 0
	return transforms, &prepared, nil
}
