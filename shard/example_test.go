package shard_test

import (
	"context"
	"fmt"
	"os"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/risk"
	"github.com/kernfit/kernfit/shard"
	"github.com/kernfit/kernfit/task"
)

func Example() {
	folder, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(folder) }()
	ctx := task.Site{Store: task.Folder(folder)}.Attach(context.Background())

	// table.ReadShards makes such a set of files.
	low, _ := data.FromRows([][]float64{{0}, {1}})
	high, _ := data.FromRows([][]float64{{2}, {3}})
	rows, _ := shard.Of(ctx, low.WithTarget(&data.Target{Values: []float64{1, 3}}), high.WithTarget(&data.Target{Values: []float64{5, 7}}))

	m, _ := risk.Ridge{Lambda: new(0.0), Kernel: kernel.Linear{}}.TrainShards(ctx, rows)
	at, _ := data.FromRows([][]float64{{10}})
	p, _ := m.Predict(ctx, at)
	fmt.Printf("%.3f\n", p.Value[0])
	// Output: 21.000
}
