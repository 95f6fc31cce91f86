package tune

import "slices"

// A point is a position on each dial, or a move by so many positions.
type point [maxDials]int

func (s *space) middle() (p point) {
	for k, d := range s.dials {
		p[k] = (len(d.values) - 1) / 2
	}
	return p
}

// moved returns p after a move, as far as the dials go.
func (s *space) moved(p, move point) point {
	for k, d := range s.dials {
		p[k] = min(max(p[k]+move[k], 0), len(d.values)-1)
	}
	return p
}

// A stride is the number of positions by which a move turns each kind of dial.
type stride struct{ cheap, dear int }

var wide = stride{cheap: 2, dear: 2}

// moves returns the strides on one dial or two, those most likely to pay
// with more rows first. More rows bear a more flexible model, and good settings
// lie along ridges, such as that from a large c to a narrow kernel.
func (s *space) moves(by stride) []point {
	var cheap, dear []int
	var length point
	for k, d := range s.dials {
		if d.dear {
			dear, length[k] = append(dear, k), by.dear
		} else {
			cheap, length[k] = append(cheap, k), by.cheap
		}
	}
	order := slices.Concat(cheap, dear)
	single := func(sign int) (moves []point) {
		for _, k := range order {
			var move point
			move[k] = sign * length[k]
			moves = append(moves, move)
		}
		return moves
	}
	double := func(first, second int) (moves []point) {
		for n, a := range order {
			for _, b := range order[n+1:] {
				var move point
				move[a], move[b] = first*length[a], second*length[b]
				moves = append(moves, move)
			}
		}
		return moves
	}
	return slices.Concat(single(1), double(1, -1), single(-1), double(-1, 1), double(1, 1), double(-1, -1))
}

// survey returns points a wide stride around the middle, and further along each dial that is not dear.
func (s *space) survey() (points []point) {
	moves := s.moves(wide)
	for k, d := range s.dials {
		for _, strides := range []int{2, -2, 3} {
			var move point
			if move[k] = strides * wide.cheap; !d.dear {
				moves = append(moves, move)
			}
		}
	}
	for _, move := range moves {
		points = append(points, s.moved(s.middle(), move))
	}
	return points
}
