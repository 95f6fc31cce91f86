package auto_test

import (
	"slices"
	"strconv"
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
		auto.Guard(ctx, must(data.FromMaps(rows, target)))
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("copies of %s: got %v, want %v", target, got, want)
		}
	}
}

func TestRowsThatShareAnIDAreGrouped(t *testing.T) {
	for _, id := range []func(patient int) any{
		func(patient int) any { return 1000 + 7*patient },
		func(patient int) any { return "P" + strconv.Itoa(patient) },
	} {
		var rows []map[string]any
		for i := range 120 {
			rows = append(rows, map[string]any{"patient_id": id(i / 3), "dose": float64(i*i%17) / 4, "ill": i / 3 % 2})
		}
		d := must(data.FromMaps(rows, "ill"))
		groups := auto.Guard(t.Context(), d).Groups
		if len(groups) != 120 || groups[0] != groups[2] || groups[2] == groups[3] || d.Groups != nil {
			t.Errorf("with ids such as %v the groups are %q", id(0), groups)
		}
	}
}
