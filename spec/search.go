package spec

import "slices"

// Limits on a search: its candidates, and the names and values in all of them together.
const (
	MaxCandidates = 10_000
	maxNodes      = 4 << 20
)

const autoWord = "auto"

// closed reports whether n is the argument of search(…), which takes care of the choices in it.
func (n *node) closed(parent *node) bool {
	return parent.form == call && fold(parent.text) == searchName &&
		(n.key == nil && n == parent.items[0] || n.key != nil && fold(n.key.text) == "candidates")
}

// firstOpen returns the first {…} or auto that needs a search around n, or nil.
func (n *node) firstOpen() *node {
	if n.form == choice || n.is(autoWord) {
		return n
	}
	for _, item := range n.items {
		if item.closed(n) {
			continue
		}
		if open := item.firstOpen(); open != nil {
			return open
		}
	}
	return nil
}

// expand returns n with each way of making its choices. The last choice varies fastest.
func (n *node) expand() []*node {
	var all []*node
	if n.form == choice {
		for _, item := range n.items {
			all = append(all, item.withKey(n.key).expand()...)
		}
		return all
	}
	options, count := make([][]*node, len(n.items)), 1
	for k, item := range n.items {
		if options[k] = n.items[k : k+1]; !item.closed(n) {
			options[k] = item.expand()
		}
		count *= len(options[k])
	}
	for number := range count {
		one := *n
		one.items = make([]*node, len(n.items))
		for k, option := range slices.Backward(options) {
			one.items[k], number = option[number%len(option)], number/len(option)
		}
		all = append(all, &one)
	}
	return all
}

// extent returns the number of ways to make the choices in n, and the nodes
// in all of them. They are floats, so that no product wraps round.
func (n *node) extent() (count, nodes float64) {
	if n.form != choice {
		count, nodes = 1, 1
	}
	for _, item := range n.items {
		if c, size := item.extent(); n.form == choice {
			count, nodes = count+c, nodes+size
		} else {
			count, nodes = count*c, nodes*c+size*count
		}
	}
	return count, nodes
}

func checkSize(n *node) *Error {
	at := n.at
	if open := n.firstOpen(); open != nil {
		at = open.at
	}
	switch count, nodes := n.extent(); {
	case count > MaxCandidates:
		return mistake(at, "the lists make %.7g candidates, and the limit is %d; shorten them, or use auto", count, MaxCandidates)
	case nodes > maxNodes:
		return mistake(at, "the candidates hold %.0f values in all, and the limit is %d", nodes, maxNodes)
	}
	return nil
}
