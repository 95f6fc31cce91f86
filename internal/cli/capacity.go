package cli

import (
	"context"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/kernfit/kernfit/job"
)

// fitMachine sets Go's soft memory limit to most of what the process may use, unless
// GOMEMLIMIT has set it. The context keeps that as its capacity, since --memory lowers the limit.
func fitMachine(ctx context.Context) context.Context {
	provider := tightest(shellLimit(), memlimit.FromCgroup, memlimit.FromSystem)
	_, _ = memlimit.Set(memlimit.WithProvider(provider)) // after a failure there is no limit, as before
	return job.WithCapacity(ctx, job.Capacity(ctx))
}

// tightest gives the least of a limit and those of the providers that know one.
func tightest(limit uint64, providers ...memlimit.Provider) memlimit.Provider {
	for _, provider := range providers {
		if bytes, err := provider(); err == nil {
			limit = min(limit, bytes)
		}
	}
	return memlimit.Limit(limit)
}
