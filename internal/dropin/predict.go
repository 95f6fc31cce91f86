package dropin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/atomicfile"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
)

const predictUsage = `Usage: svm-predict [options] test_file model_file output_file
options:
  -b 0|1  add probabilities, from a model that was trained with -b 1 (0)
  -q      print nothing but warnings and errors
`

// laplaceNote comes before a regressor's sigma.
const laplaceNote = "Prob. model for test data: target value = predicted value + z,\nz: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma="

func runPredict(ctx context.Context, c *console, args []string) error {
	probabilities, a := false, arguments{rest: args}
	for a.next() {
		switch a.option {
		case "-b":
			probabilities = a.zeroOrOne()
		case "-q":
			c.quiet = true
		default:
			a.unknown()
		}
	}
	files, err := a.files(3, 3)
	if err != nil {
		return err
	}
	input, modelFile, output := files[0], files[1], files[2]
	if err := checkOutput(output, "", input, modelFile); err != nil {
		return err
	}
	in, err := c.open(input)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only read
	var (
		p     *predictor
		first *data.Set
		rows  = libsvm.NewTextReader(in, input)
	)
	if err := par.Try(2, func(task int) (err error) {
		if task == 0 {
			p, err = loadPredictor(ctx, c, modelFile, probabilities)
		} else if first, err = rows.Next(ctx); errors.Is(err, io.EOF) {
			return noRows(input)
		}
		return err
	}); err != nil {
		return err
	}
	if err := atomicfile.Write(output, func(w io.Writer) error { return p.run(ctx, first, rows, w) }); err != nil {
		return err
	}
	if p.model.Type.Task() == model.Regression {
		c.info("Mean squared error = %s (regression)", p.meanSquaredError())
		c.info("Squared correlation coefficient = %s (regression)", p.squaredCorrelation())
	} else {
		c.info("Accuracy = %s%% (%d/%d) (classification)", p.percent(), p.correct, p.rows)
	}
	return nil
}

// A predictor writes a model's answers and keeps their score.
type predictor struct {
	model *libsvm.Model
	// header and columns are set when probabilities are written. columns puts them in the model file's order.
	header  string
	columns []int
	tally
}

func loadPredictor(ctx context.Context, c *console, path string, probabilities bool) (*predictor, error) {
	m, err := libsvm.Load(ctx, path, "")
	if err != nil {
		return nil, err
	}
	p := &predictor{model: m}
	switch {
	case !probabilities && m.HasProbabilities():
		c.info("Model supports probability estimates, but disabled in prediction.")
	case !probabilities:
	case !m.HasProbabilities():
		return nil, fmt.Errorf("%s does not support probability estimates; train it with -b 1", path)
	case m.Sigma != nil:
		c.info("%s%s", laplaceNote, brief(*m.Sigma))
	case m.Type == libsvm.OneClass:
		p.header, p.columns = "label normal outlier\n", []int{0, 1}
	default:
		sorted := slices.Sorted(slices.Values(m.Labels))
		p.header = "labels"
		for _, label := range m.Labels {
			p.header += " " + strconv.Itoa(label)
			p.columns = append(p.columns, slices.Index(sorted, label))
		}
		p.header += "\n"
	}
	return p, nil
}

// run predicts d and then the rest a batch at a time, so that memory does not grow with the file.
func (p *predictor) run(ctx context.Context, d *data.Set, rest *libsvm.TextReader, w io.Writer) error {
	predict := p.model.Predict
	if p.columns != nil {
		predict = p.model.PredictProbabilities
	}
	for text := []byte(p.header); ; text = text[:0] {
		if err := libsvm.CheckLabels(d); err != nil {
			return err
		}
		prediction, err := predict(ctx, d)
		if err != nil {
			return err
		}
		predicted := answers(prediction)
		p.add(predicted, d.Target.Values)
		text = p.appendLines(text, predicted, prediction.Probabilities)
		if _, err := w.Write(text); err != nil {
			return err
		}
		if d, err = rest.Next(ctx); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (p *predictor) appendLines(text []byte, predicted, probabilities []float64) []byte {
	for i, answer := range predicted {
		text = libsvm.AppendNumber(text, answer)
		for _, column := range p.columns {
			text = strconv.AppendFloat(append(text, ' '), probabilities[i*len(p.columns)+column], 'g', briefDigits, 64)
		}
		text = append(text, '\n')
	}
	return text
}
