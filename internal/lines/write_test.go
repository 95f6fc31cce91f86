package lines_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/internal/lines"
)

func numbered(text []byte, from, to int) []byte {
	for i := from; i < to; i++ {
		text = fmt.Appendln(text, i)
	}
	return text
}

func TestRowsAreWrittenInOrder(t *testing.T) {
	for _, n := range []int{0, 1, 5000} {
		var got strings.Builder
		if err := lines.Write(&got, n, 100*n, numbered); err != nil || got.String() != string(numbered(nil, 0, n)) {
			t.Errorf("%d rows are written as %.40q…, with the error %v", n, got.String(), err)
		}
	}
}

func TestWritingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := lines.Write(lines.Until(ctx, io.Discard), 1, 1, numbered); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
