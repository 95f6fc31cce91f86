package auto_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

func TestCopiesOfTheTargetAreNamed(t *testing.T) {
	var rows []map[string]any
	for i := range 90 {
		rows = append(rows, map[string]any{
			"class": "abc"[i%3:][:1], "code": 10 - i%3, "word": "xyz"[i%3:][:1], "coarse": i % 3 / 2, "fine": i % 6,
			"size": float64(i) / 7, "again": float64(i) / 7, "other": float64(i*i) / 3,
		})
	}
	for target, want := range map[string][]string{"class": {"code", "word"}, "size": {"again"}, "other": nil} {
		var got []string
		ctx := job.WithNotices(t.Context(), func(message string) { got = append(got, strings.Fields(message)[1]) })
		auto.NoticeLeaks(ctx, must(data.FromMaps(rows, target)))
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("copies of %s: got %v, want %v", target, got, want)
		}
	}
}
