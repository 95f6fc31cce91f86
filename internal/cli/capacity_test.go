package cli

import (
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestTheTightestKnownLimitHolds(t *testing.T) {
	unknown := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for want, provider := range map[uint64]memlimit.Provider{
		1: tightest(1, memlimit.Limit(2), memlimit.Limit(3)),
		2: tightest(9, memlimit.Limit(2), memlimit.Limit(3)),
		3: tightest(9, unknown, memlimit.Limit(3)),
	} {
		if got, err := provider(); got != want || err != nil {
			t.Errorf("got %d and %v, want %d", got, err, want)
		}
	}
}
