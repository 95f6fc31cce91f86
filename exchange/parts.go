package exchange

import (
	"fmt"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/outputs"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/reduce"
	"github.com/kernfit/kernfit/risk"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

// Options are the settings of an export.
type Options struct {
	// Uncalibrated exports the model inside a calibration, with its own labels or alarms.
	Uncalibrated bool
}

// parts is a model without its wrappers, as both exports read it.
type parts struct {
	format     string // for messages
	input      data.Schema
	transforms []prep.Transform
	task       model.Task
	// expansion gives the scores. A novelty model's are negative for novel rows, or below slack.
	expansion   *model.Expansion
	slack       float64
	calibration *calibrate.Model

	classes    []string
	pairwise   bool  // there is an output for each pair of classes, not for each class
	precedence []int // as in [svm.Classifier]
	logistic   bool  // the scores are log-odds
	settings   model.Estimator
}

func (p *parts) refuse(format string, args ...any) error {
	return data.Invalid("%s cannot express %s", p.format, fmt.Sprintf(format, args...))
}

func takeApart(m model.Model, format string, o Options) (*parts, error) {
	if m == nil {
		return nil, data.Invalid("there is no model to export")
	}
	summary := m.Summary()
	p := &parts{format: format, input: summary.Input, classes: summary.Classes, task: m.Estimator().Task()}
	if len(p.input.Text) > 0 {
		return nil, p.refuse("the encoding of column %s, which holds categories or text; fit the model to numeric columns", p.input.Text[0])
	}
	for {
		switch wrapper := m.(type) {
		case *pipeline.Model:
			p.transforms = append(p.transforms, wrapper.Transforms...)
		case *calibrate.Model:
			if p.calibration != nil {
				return nil, p.refuse("a calibration of a calibration")
			}
			if !o.Uncalibrated {
				p.calibration = wrapper
			}
		case *tune.Model, *reduce.Model:
		default:
			return p, p.takeCore(m)
		}
		m = m.(model.Wrapper).Unwrap()
	}
}

func (p *parts) takeCore(m model.Model) (err error) {
	p.settings = m.Estimator()
	switch m := m.(type) {
	case *svm.Classifier:
		p.expansion, p.pairwise, p.precedence = m.Expansion, !m.OneVsRest, m.Precedence
	case *risk.Classifier:
		_, p.logistic = m.Settings.(risk.Logistic)
		p.expansion, p.pairwise = m.Expansion, len(m.Classes) == 2
	case *svm.Regressor, *risk.Regressor:
		p.expansion = m.(model.Expander).Support()
	case *svm.Detector:
		return p.takeDetector(m.Expansion, 0)
	case *svm.Ball:
		own, constant := ownValue(m.Expansion.Kernel)
		if !constant {
			return p.refuse("svdd with the kernel %s, whose k(x, x) varies", spec.FormatKernel(m.Expansion.Kernel))
		}
		return p.takeDetector(m.Expansion, own)
	default:
		return p.refuse("%s; support vector machines, ridge, huber, logistic and centroid can be exported", spec.Format(p.settings))
	}
	return nil
}

// takeDetector moves into the bias what the model and its calibration take off the expansion.
func (p *parts) takeDetector(e *model.Expansion, less float64) (err error) {
	if p.slack = -2 * e.Tolerance; p.calibration != nil {
		less, p.slack = less+p.calibration.Threshold, 0
	}
	if p.expansion, err = outputs.Combine(e, outputs.Source{Factor: 1}); err == nil {
		p.expansion.Bias[0] -= less
	}
	return err
}

// ownValue returns k(x, x) of a kernel of the distance.
func ownValue(k kernel.Kernel) (value float64, constant bool) {
	switch k := k.(type) {
	case kernel.Embedding:
		return ownValue(k.Inner())
	case kernel.Formula:
		return k.Form().Map(0), k.Form().Of == kernel.SquaredDistance
	}
	return 0, false
}

// stepName names the steps that give a transform.
func stepName(t prep.Transform) string {
	switch t.(type) {
	case *prep.Compression:
		return "the step tame"
	case *prep.Projection:
		return "the steps whiten and ica"
	case *prep.Monomials:
		return "the step polynomial"
	}
	return fmt.Sprintf("the transform %T", t)
}
