package model_test

import (
	"context"
	"math"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/online"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/risk"
	"github.com/kernfit/kernfit/stream"
)

// A sample is a model that is kept in testdata/v1. It learned from the first rows, and is tried on the rest.
type sample struct {
	name string
	rows *data.Set
	fit  fitter
}

type fitter func(context.Context, *data.Set) (model.Model, error)

const trainingRows, allRows = 30, 34

// samples has every registered type in some model. A line must never change once its file is released.
var samples = []sample{
	{"svc", classes(3), spec("standardize | svc(kernel=rbf + 0.5*poly, class_weight=[balanced, a=2], solver=smo)")},
	{"nusvc", classes(2), spec("center | nusvc(kernel=laplace*matern^2, solver=interior)")},
	{"svr", amounts(), spec("range | svr(kernel=rq(on=u) + normalize(exp(linear)), solver=lowrank(rank=8))")},
	{"nusvr", amounts(), spec("tame | nusvr(kernel=sinc + clip(infpoly(gamma=0.01), length=2) + const)")},
	{"quantile", amounts(), spec("quantile(tau=0.8, kernel=chi2)")},
	{"oneclass", numbers(), spec("calibrate(oneclass, false_alarm=0.2)")},
	{"untied", numbers(), spec("oneclass(kernel=untie(rbf))")},
	{"svdd", numbers(), spec("whiten | svdd(nu=0.3)")},
	{"calibrated", classes(3), spec("calibrate(svc(c=1))")},
	{"interval", amounts(), spec("calibrate(ridge(kernel=fisher(components=2)), coverage=0.8)")},
	{"ovr", classes(3), spec("ovr(centroid(kernel=tanh + box))")},
	{"search", classes(2), spec("{search(svc(c={1, 10})), recipe(task=classification)}")},
	{"search-classes", classes(2), spec("{gpc, ovr(svc), bayes(kde)}")},
	{"search-amounts", amounts(), spec("{gp, blr, nw, loclinear, conditional, reduce(svr, terms=5)}")},
	{"reduced", amounts(), spec("reduce(svr, terms=5)")},
	{"huber", amounts(), spec("ica | polynomial(2) | huber(kernel=linear)")},
	{"logistic", classes(3), spec("logistic(kernel=bilinear(m=[[2, 1], [1, 2]]) + integral(rbf, points=5))")},
	{"gp", amounts(), spec("gp(kernel=ard + periodic(period=2, on=u) + white)")},
	{"gp-sparse", amounts(), spec("gp(inducing=6, mean=linear)")},
	{"gpc", classes(3), spec("gpc")},
	{"blr", amounts(), spec("blr")},
	{"kde", numbers(), spec("kde(adaptive=true, lower=0)")},
	{"kde-full", numbers(), spec("kde(full=true)")},
	{"bayes", classes(2), spec("bayes(histogram)")},
	{"nw", amounts(), spec("nw")},
	{"loclinear", amounts(), spec("loclinear")},
	{"conditional", amounts(), spec("conditional")},
	{"perceptron", classes(3), spec("perceptron(budget=10)")},
	{"norma", amounts(), spec("norma(loss=squared, budget=10)")},
	{"categories", withText(classes(2), "red", "green", ""), spec("encode(keep=note) | svc")},
	{"flagged", classes(2), spec("encode(flag=u) | svc")},
	{"words", withText(classes(2), "win a prize now", "see you at noon", "a prize at noon"), spec("tfidf(on=note) | svc")},
	{"strings", withText(classes(2), "acgtac", "ttgaca", "gtacgt"), spec("svc(kernel=spectrum(k=2, on=note) + subsequence(k=2, on=note))")},
	{"wide", wide(), spec("raw | svc(kernel=linear)")},
	{"precomputed", products(), spec("svc(kernel=precomputed)")},
	{"own-parts", amounts(), pipeline.Pipeline{
		Steps:     []prep.Step{prep.Map{With: squares{}}},
		Estimator: risk.Smooth{Loss: squaredLoss{}, Kernel: kernel.Explicit{Map: firstColumn{}}},
	}.Train},
	{"stream", numbers(), streamed(10)},
	{"stream-warming", numbers(), streamed(100)},
}

// These stand for the parts that a user supplies.
type (
	squares     struct{}
	firstColumn struct{}
	squaredLoss struct{}
)

func (squares) Features(x []float64) []float64    { return []float64{x[0] * x[0], x[1] * x[1]} }
func (firstColumn) Features(x data.Row) []float64 { return []float64{x.At(0)} }
func (squaredLoss) At(y, score float64) (value, slope, curvature float64) {
	return (score - y) * (score - y) / 2, score - y, 1
}

func init() {
	model.Register("test.squares", squares{})
	model.Register("test.first", firstColumn{})
	model.Register("test.loss", squaredLoss{})
}

func spec(text string) fitter {
	return func(ctx context.Context, d *data.Set) (model.Model, error) { return kernfit.Fit(ctx, text, d) }
}

func streamed(warmup int) fitter {
	return func(ctx context.Context, d *data.Set) (model.Model, error) {
		s, err := stream.New(pipeline.Pipeline{Estimator: online.Alarm{}}, warmup)
		if err != nil {
			return nil, err
		}
		_, err = s.Learn(ctx, d)
		return s.State(), err
	}
}

// cell is a number between 0 and 1 that is the same on every machine.
func cell(i, j int) float64 { return float64(1+(i*i*(7+4*j)+i*(13+6*j))%61) / 64 }

func matrix(width int, at func(i, j int) float64) *data.Matrix {
	values := make([]float64, allRows*width)
	for k := range values {
		values[k] = at(k/width, k%width)
	}
	x, _ := data.NewDense(allRows, width, values)
	return x
}

func numbers() *data.Set {
	return &data.Set{X: matrix(2, cell), Columns: []data.Column{{Name: "u"}, {Name: "v"}}}
}

func amounts() *data.Set {
	_, _, y := matrix(1, func(i, _ int) float64 { return 8*cell(i, 0)*cell(i, 1) + cell(i, 2) }).Arrays()
	return numbers().WithTarget(&data.Target{Name: "y", Values: y})
}

func classes(count int) *data.Set {
	labels := make([]string, allRows)
	for i := range labels {
		labels[i] = string(rune('a' + int(cell(i, 0)*float64(count))))
	}
	return numbers().WithTarget(&data.Target{Name: "y", Labels: labels})
}

// withText adds a column of text, and a missing number.
func withText(d *data.Set, cells ...string) *data.Set {
	d.Text = []data.TextColumn{{Name: "note"}}
	for i := range allRows {
		d.Text[0].Values = append(d.Text[0].Values, cells[i%len(cells)])
	}
	d.X.Row(allRows - 1).Values[1] = math.NaN()
	return d
}

func wide() *data.Set {
	starts, index, values := []int{0}, []int32{}, []float64{}
	for i := range allRows {
		starts, index, values = append(starts, 2*i+2), append(index, 3, int32(999_000+i%4)), append(values, cell(i, 0), cell(i, 1))
	}
	x, _ := data.NewSparse(1_000_000, starts, index, values)
	return &data.Set{X: x, Numbering: data.FromOne, Target: classes(2).Target}
}

func products() *data.Set {
	x := matrix(trainingRows, func(i, j int) float64 { return cell(i, 0)*cell(j, 0) + cell(i, 1)*cell(j, 1) })
	return &data.Set{X: x, Target: classes(2).Target}
}
