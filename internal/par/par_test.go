package par

import (
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
)

func TestNestedLoopsRunEachTaskOnceOnAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(threads)
		var runs [20][101]atomic.Int32
		For(len(runs), func(i int) {
			Ranges(len(runs[i]), 8, func(from, to int) {
				for j := from; j < to; j++ {
					runs[i][j].Add(1)
				}
			})
		})
		for i := range runs {
			for j := range runs[i] {
				if n := runs[i][j].Load(); n != 1 {
					t.Fatalf("on %d threads, task (%d, %d) ran %d times", threads, i, j, n)
				}
			}
		}
	}
}

func TestTryReturnsTheLowestFailure(t *testing.T) {
	for range 200 {
		err := Try(50, func(i int) error {
			if i%7 == 6 {
				return strconv.ErrRange
			}
			if i == 5 {
				return strconv.ErrSyntax
			}
			return nil
		})
		if err != strconv.ErrSyntax { //nolint:errorlint // the very error must come back
			t.Fatalf("the error is %v", err)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "in a kernel" {
			t.Errorf("recovered %v", cause)
		}
	}()
	For(100, func(i int) {
		if i == 60 {
			panic("in a kernel")
		}
	})
}

func ExampleSum() {
	fmt.Println(Sum(10, 3, func(from, to int) float64 { return float64(to - from) }))
	// Output: 10
}
