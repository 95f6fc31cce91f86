//go:build unix

package main

import (
	"context"
	"math"
	"syscall"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

// A stage of a trial is repeated until it has run this often or used this much processor time, as the peers' stages are.
const (
	mostRuns      = 5
	enoughSeconds = 0.1
)

// trial takes a spec through the library, from the files to a saved model and its scores.
func trial(spec, trainPath, testPath, modelPath string) {
	var (
		ctx         = context.Background()
		estimator   = must(kernfit.Parse(spec))
		options     = table.Options{NoTarget: !estimator.Task().Supervised()}
		train, test *table.Table
		m           model.Model
		p           *model.Prediction
		wall, cpu   = map[string]float64{}, map[string]float64{}
	)
	wall["read"], cpu["read"] = least(func() { train = must(table.Read(ctx, trainPath, options)) })
	wall["fit"], cpu["fit"] = least(func() { m = must(estimator.Train(ctx, train.Set)) })
	options.Schema = new(m.Summary().Input)
	wall["read_test"], cpu["read_test"] = least(func() { test = must(table.Read(ctx, testPath, options)) })
	wall["predict"], cpu["predict"] = least(func() { p = must(m.Predict(ctx, test.Set)) })
	first := test.Subset([]int{0})
	wall["row"], cpu["row"] = least(func() { must(m.Predict(ctx, first)) })
	must(0, kernfit.Save(modelPath, m))

	quality := map[string]float64{}
	for _, figure := range must(metrics.Evaluate(p, test.Set)).Figures {
		quality[figure.Name] = figure.Value
	}
	report(map[string]any{"wall": wall, "cpu": cpu, "quality": quality})
}

// least returns the least seconds that a run of stage takes, by the clock and on the processors.
func least(stage func()) (wall, cpu float64) {
	wall, cpu = math.Inf(1), math.Inf(1)
	for run, spent := 0, 0.0; run < mostRuns && spent < enoughSeconds; run++ {
		began, before := time.Now(), processorSeconds()
		stage()
		used := processorSeconds() - before
		wall, cpu, spent = min(wall, time.Since(began).Seconds()), min(cpu, used), spent+used
	}
	return wall, cpu
}

func processorSeconds() float64 {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
