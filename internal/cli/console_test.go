package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernfit/kernfit/job"
)

func TestANoticeIsPrintedOnceAndKeptEvenWhenQuiet(t *testing.T) {
	for quiet, want := range map[bool]string{false: "kernfit: note: a\\x1bb\n", true: ""} {
		var out strings.Builder
		c := newConsole(&out)
		ctx := c.attach(t.Context(), quiet)
		job.Notice(ctx, "a\x1bb")
		job.Notice(ctx, "a\x1bb")
		c.close()
		if out.String() != want || !slices.Equal(c.notices, []string{"a\x1bb"}) {
			t.Errorf("quiet=%v: printed %q and kept %q", quiet, &out, c.notices)
		}
	}
}

func TestAPanicWhileReadingIsAnError(t *testing.T) {
	_, err := await(t.Context(), func() (int, error) { panic("boom") })
	if err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAMeasuredStageHasABar(t *testing.T) {
	for _, c := range [][2]string{
		{progressLine("reading", -1, 1500*time.Millisecond), "reading  1s"},
		{progressLine("training", 0.25, time.Minute), "██████░░░░░░░░░░░░░░░░░░  25%  training  1m0s"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
