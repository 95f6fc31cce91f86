package metrics

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A TargetReport holds the figures of one of several targets.
type TargetReport struct {
	Target  string
	Figures []Figure
}

// splitTargets gives s a part for each of several targets. They are matched by name, or else by position.
func (s *sample) splitTargets() error {
	names, targets := s.truth.Target.Names(), s.truth.Target.All()
	if len(names) != len(s.p.Targets) {
		return data.Invalid("the number of targets is %d in the model, and %d in the data", max(1, len(s.p.Targets)), len(targets))
	}
	for k, name := range s.p.Targets {
		part, target := *s, targets[k]
		if named := slices.Index(names, name); named >= 0 {
			target = targets[named]
		}
		part.parts, part.truth, part.p = nil, s.truth.WithTarget(&target), &model.Prediction{Rows: s.p.Rows}
		for row := range slices.Chunk(s.p.Value, len(names)) {
			part.p.Value = append(part.p.Value, row[k])
		}
		if err := part.checkNumeric(); err != nil {
			return err
		}
		s.parts = append(s.parts, &part)
	}
	return nil
}

// overTargets measures s, or else takes the plain mean over its parts.
func (m Metric) overTargets(s *sample) (value, baseline float64) {
	if s.parts == nil {
		return m.measure(s)
	}
	if m.Needs != Values {
		return math.NaN(), math.NaN()
	}
	for _, part := range s.parts {
		v, b := m.measure(part)
		value, baseline = value+v/float64(len(s.parts)), baseline+b/float64(len(s.parts))
	}
	return value, baseline
}
