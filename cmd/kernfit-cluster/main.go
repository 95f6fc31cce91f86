// Kernfit-cluster is kernfit with the cluster linked in: fit, cv and predict take
// --cluster, "worker" runs their tasks, and "jobs" lists, follows and cancels them.
package main

import (
	"github.com/kernfit/kernfit/internal/cli"
	"github.com/kernfit/kernfit/internal/remote"
)

func main() { cli.MainWith(remote.Temporal{}) }
