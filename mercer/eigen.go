package mercer

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// maxRows keeps the eigenvalues within a second.
const maxRows = 500

// onRows examines the kernel matrix of the data, or of generated rows where no points can be.
func (s *subject) onRows(ctx context.Context) (*Finding, error) {
	if !s.given && s.centre != nil {
		return noFinding, nil
	}
	d, f := s.someRows(maxRows), &Finding{Test: Data, Proof: true}
	if !s.given {
		f.Test = Points
	}
	m, err := s.matrix(ctx, d)
	if err != nil {
		return nil, err
	}
	if m.largest > overflowing {
		job.Notice(ctx, "the kernel's values on these rows are too large to examine; scale the columns")
		return noFinding, nil
	}
	if i, j, fault := m.fault(); fault != "" {
		f.Detail = fmt.Sprintf("between %s and %s, the kernel %s", d.Place(i), d.Place(j), fault)
		return f, nil
	}
	least, most, vector := m.extremes(m.all())
	f.Detail = fmt.Sprintf("the eigenvalues on %d of %d rows run from %.3g to %.3g", d.Len(), s.rows.Len(), least, most)
	members, witness := m.witness(least, vector)
	if witness == nil {
		f.Passed, f.Proof = true, false
		if least < 0 {
			f.Detail += ", where the first is within rounding of 0"
		}
		return f, nil
	}
	for _, i := range members {
		witness.Places = append(witness.Places, d.Place(i))
	}
	f.Witness = witness
	return f, nil
}

// someRows returns up to count rows, evenly spaced.
func (s *subject) someRows(count int) *data.Set {
	return s.rows.Subset(data.Spaced(s.rows.Len(), count))
}

// onPoints looks for a witness on lines and in clouds of every size, the likeliest sizes first.
func (s *subject) onPoints(ctx context.Context) (*Finding, error) {
	const octaves = 24
	random, sets := rand.New(rand.NewPCG(3, 4)), 0
	for step := 0; step <= 2*octaves && s.centre != nil && ctx.Err() == nil; step++ {
		for _, points := range s.pointSets(random, math.Ldexp(1, (step+1)/2*(1-step%2*2))) {
			d, _ := data.FromRows(points) // they have one width
			d.Columns = s.rows.Columns
			m, err := s.matrix(ctx, d)
			if err != nil || !(m.largest <= overflowing) {
				continue // outside the kernel's domain
			}
			sets++
			if i, j, fault := m.fault(); fault != "" {
				return &Finding{Test: Points, Proof: true, Detail: fmt.Sprintf("between %.6g and %.6g, the kernel %s", points[i], points[j], fault)}, nil
			}
			least, _, vector := m.extremes(m.all())
			if members, witness := m.witness(least, vector); witness != nil {
				for _, i := range members {
					witness.Points = append(witness.Points, points[i])
				}
				return &Finding{Test: Points, Proof: true, Witness: witness, Detail: fmt.Sprintf("the matrix of the points below has the eigenvalue %.3g", witness.Sum)}, nil
			}
		}
	}
	if sets == 0 {
		return noFinding, nil
	}
	return &Finding{Test: Points, Passed: true, Detail: fmt.Sprintf("no negative eigenvalue on %d sets of points, of all sizes", sets)}, nil
}

// pointSets returns round points, on a line and in a cloud. One of each is on the
// positive side of the centre, for kernels that take nothing else.
func (s *subject) pointSets(random *rand.Rand, size float64) [4][][]float64 {
	const onLine, inCloud = 9, 32
	var sets [4][][]float64
	for side, shift := range []float64{0.5, 0} {
		for k := range onLine {
			sets[side] = append(sets[side], s.point((float64(k)-shift*(onLine-1))*size*s.spread[0]))
		}
		for range inCloud {
			offsets := make([]float64, min(variedColumns, len(s.centre)))
			for j := range offsets {
				offsets[j] = (float64(random.IntN(17))/8 - 2*shift) * size * s.spread[j]
			}
			sets[2+side] = append(sets[2+side], s.point(offsets...))
		}
	}
	return sets
}
