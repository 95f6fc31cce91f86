package task_test

import (
	"context"
	"fmt"
	"os"

	"github.com/kernfit/kernfit/task"
)

// powers is a work whose task k raises Base to the power k.
type powers struct{ Base int }

func (p powers) Do(_ context.Context, k int) (int, error) {
	result := 1
	for range k {
		result *= p.Base
	}
	return result, nil
}

func init() { task.Register[powers]() }

func Example() {
	folder, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(folder) }()
	ctx := task.Site{Store: task.Folder(folder)}.Attach(context.Background())

	err := task.Each(ctx, "raising", powers{3}, 4, func(k, result int) error {
		fmt.Println(k, result)
		return nil
	})
	fmt.Println(err)
	// Output:
	// 0 1
	// 1 3
	// 2 9
	// 3 27
	// <nil>
}
