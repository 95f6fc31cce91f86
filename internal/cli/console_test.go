package cli

import (
	"slices"
	"strings"
	"testing"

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
