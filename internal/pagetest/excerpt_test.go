package pagetest

import "testing"

func TestALineMayDifferInNumbersAndSpacingOnly(t *testing.T) {
	const got = "  accuracy  96.5%  on 1,200 rows in 13 ms"
	for want, same := range map[string]bool{
		"accuracy 95.0% on 200 rows in 1.5 s": true,
		"accuracy 96.5% …":                    true,
		"accuracy 90.0% on 200 rows in 1 ms":  false,
		"precision 96.5% …":                   false,
		"accuracy 96.5%":                      false,
	} {
		if sameLine(got, want) != same {
			t.Errorf("sameLine(%q, %q) is not %v", got, want, same)
		}
	}
}
