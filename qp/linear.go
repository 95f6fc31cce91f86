package qp

import "context"

func (s *solver) approachLinear(ctx context.Context) error { return ctx.Err() }
