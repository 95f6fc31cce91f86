package metrics

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A Figure is the value of a metric.
type Figure struct {
	Metric
	Value float64
	// Baseline is the value of a trivial model that knows the targets of these
	// rows but not which row has which. It answers with the commonest class and
	// the classes' shares, or with the mean (the median, for MAE) and the central
	// range of the targets. It is nil where there is no such model.
	Baseline *float64
}

// A Report holds every figure that a prediction and its rows define.
type Report struct {
	Task model.Task
	// Rows were scored; Skipped rows have no target or weight 0.
	Rows, Skipped int
	Figures       []Figure
	// MeantCoverage is what the figure [Coverage] should be, for a model with intervals.
	MeantCoverage float64
	// Targets describes each of several targets. Figures then holds their plain means.
	Targets []TargetReport
	// Confusion and Classes describe a classifier.
	Confusion *Confusion
	Classes   []ClassReport
	// Positive is the class that the F1 and the PR area are for, where there are two.
	Positive string
}

// A ClassReport sets one class against the rest. Nil marks a figure that the rows do not define.
type ClassReport struct {
	Class string `json:"class"`
	// Weight is the number of rows that are of the class, counted by weight.
	Weight    float64  `json:"rows"`
	Precision *float64 `json:"precision,omitempty"`
	Recall    *float64 `json:"recall,omitempty"`
	F1        *float64 `json:"f1,omitempty"`
	ROCArea   *float64 `json:"roc_auc,omitempty"`
	PRArea    *float64 `json:"pr_auc,omitempty"`
}

// Evaluate scores p, which predicts the rows of truth.
func Evaluate(p *model.Prediction, truth *data.Set) (*Report, error) {
	all := All()
	first := slices.IndexFunc(all, func(m Metric) bool { return m.Needs.In(p) })
	if first < 0 {
		return nil, data.Invalid("there is no prediction to score")
	}
	task := all[first].Task
	s, err := newSample(task, p, truth)
	if err != nil {
		return nil, err
	}
	report := &Report{Task: task, Rows: len(s.rows), Skipped: p.Rows - len(s.rows), MeantCoverage: p.Coverage, Confusion: s.confusion}
	report.Figures = s.figures(task)
	for k, part := range s.parts {
		report.Targets = append(report.Targets, TargetReport{p.Targets[k], part.figures(task)})
	}
	if task == model.Classification {
		report.Classes = s.classReports()
	}
	if task == model.Classification && len(p.Classes) == 2 {
		report.Positive = p.Classes[Positive(p.Classes, s.confusion.actual)]
	}
	return report, nil
}

func (s *sample) figures(task model.Task) (figures []Figure) {
	for _, m := range All() {
		if !m.Suits(task) || !m.Needs.In(s.p) {
			continue
		}
		if figure, defined := m.figure(s); defined {
			figures = append(figures, figure)
		}
	}
	return figures
}

// Figure returns the report's value of a metric, and whether it has one.
func (r *Report) Figure(m Metric) (Figure, bool) {
	k := slices.IndexFunc(r.Figures, func(f Figure) bool { return f.Name == m.Name })
	if k < 0 {
		return Figure{}, false
	}
	return r.Figures[k], true
}

func (s *sample) classReports() []ClassReport {
	c := s.confusion
	reports := make([]ClassReport, len(c.Classes))
	for k, name := range c.Classes {
		reports[k] = ClassReport{
			Class: name, Weight: c.actual[k],
			Precision: ifFinite(c.precision(k)), Recall: ifFinite(c.recall(k)), F1: ifFinite(c.f1(k)),
		}
		if Scores.In(s.p) {
			areas := s.areas()[k]
			reports[k].ROCArea, reports[k].PRArea = ifFinite(areas.roc), ifFinite(areas.pr)
		}
	}
	return reports
}
