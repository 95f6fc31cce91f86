package lines_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
)

func ExampleReader() {
	batch, _ := lines.NewReader(strings.NewReader("a\nb"), "text").Next()
	fmt.Printf("%d %q\n", batch[0].Line, batch[0].Text)
	// Output: 1 "a\nb"
}

func TestBlocksAreWholeNumberedLines(t *testing.T) {
	text := strings.Repeat(strings.Repeat("short\n", 100_000)+strings.Repeat("x", 3*lines.BlockSize)+"\n", 5) + "end"
	var joined strings.Builder
	for r := lines.NewReader(iotest.HalfReader(strings.NewReader(text)), "text"); !r.Done(); {
		batch, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		for _, b := range batch {
			before := joined.String()
			if before != "" && !strings.HasSuffix(before, "\n") || b.Line != strings.Count(before, "\n")+1 {
				t.Fatalf("the block at byte %d claims to start line %d", len(before), b.Line)
			}
			joined.WriteString(b.Text)
		}
	}
	if joined.String() != text {
		t.Error("the blocks do not add up to the text")
	}
}

func TestParseMeetsTheSameBlocksAndReportsTheFirstError(t *testing.T) {
	var text strings.Builder
	for k := range 5000 {
		fmt.Fprintf(&text, "%1000d\n", k)
	}
	reader := func() *lines.Reader { return lines.NewReader(strings.NewReader(text.String()), "text") }
	for whole, streamed := reader(), reader(); !whole.Done(); {
		want, _ := whole.Next()
		got, err := lines.Parse(streamed, func(b lines.Block) (lines.Block, error) {
			return lines.Block{Text: strings.Clone(b.Text), Line: b.Line}, nil
		})
		if err != nil || !slices.Equal(got, want) || streamed.Done() != whole.Done() {
			t.Fatalf("got %d blocks and %v, which differ from the %d of Next", len(got), err, len(want))
		}
	}
	_, err := lines.Parse(reader(), func(b lines.Block) (int, error) { return 0, fmt.Errorf("line %d", b.Line) })
	if err == nil || err.Error() != "line 1" {
		t.Errorf("got %v, want the error of line 1", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessLineIsRefused(t *testing.T) {
	if _, err := lines.NewReader(endless{}, "text").Next(); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "line 1") {
		t.Errorf("got %v", err)
	}
}
