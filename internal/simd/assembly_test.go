package simd

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// avo hands out registers 16 to 31 when it runs short, and the assembler then
// writes AVX-512 instructions. Running the AVX2 path on a newer processor would not show that.
func TestTheAVX2RoutinesUseNothingNewer(t *testing.T) {
	source, err := os.ReadFile("routines_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	narrow, newer := regexp.MustCompile(`^\w+(32x8|64x4)\(`), regexp.MustCompile(`\b(Z\d+|K\d|[XY](1[6-9]|[23]\d))\b|AVX512`)
	checked := 0
	for routine := range strings.SplitSeq(string(source), "\n// func ") {
		if name := narrow.FindString(routine); name != "" {
			if checked++; newer.MatchString(routine) {
				t.Errorf("%s…) uses %s", name, newer.FindString(routine))
			}
		}
	}
	if checked == 0 {
		t.Error("found no AVX2 routine")
	}
}
