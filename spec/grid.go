package spec

import "slices"

// contract returns a short spec that expands to the given ones, in their order.
func contract(all []*node) *node {
	if len(all) == 1 {
		return all[0]
	}
	var runs []*node
	for len(all) > 0 {
		length := slices.IndexFunc(all, func(n *node) bool { return !n.sameHead(all[0]) })
		if length < 0 {
			length = len(all)
		}
		if grid := asGrid(all[:length]); grid != nil {
			runs = append(runs, grid)
		} else {
			runs = append(runs, all[:length]...)
		}
		all = all[length:]
	}
	if len(runs) == 1 {
		return runs[0]
	}
	list := &node{form: choice, key: runs[0].key}
	for _, run := range runs {
		list.items = append(list.items, run.withKey(nil))
	}
	return list
}

// sameHead reports whether two nodes differ only in the values of their items.
func (n *node) sameHead(other *node) bool {
	return n.form == other.form && n.text == other.text && slices.EqualFunc(n.items, other.items, func(a, b *node) bool {
		return a.key == b.key || a.key != nil && b.key != nil && a.key.text == b.key.text
	})
}

// asGrid moves the choice among nodes of the same head into their items. It
// returns nil unless the nodes are every combination of those, in order.
func asGrid(all []*node) *node {
	all = slowestFirst(all)
	grid := *all[0]
	grid.items = make([]*node, len(grid.items))
	for k := range grid.items {
		var distinct []*node
		seen := map[string]bool{}
		for _, n := range all {
			if text := n.items[k].String(); !seen[text] {
				seen[text], distinct = true, append(distinct, n.items[k])
			}
		}
		grid.items[k] = contract(distinct)
	}
	if count, _ := grid.extent(); count != float64(len(all)) ||
		!slices.EqualFunc(grid.expand(), all, func(a, b *node) bool { return a.String() == b.String() }) {
		return nil
	}
	return &grid
}

// slowestFirst reorders the named items that vary among nodes of the same head,
// into the order in which they would be written to give these nodes.
func slowestFirst(all []*node) []*node {
	var varying []int
	firstChange := map[int]int{}
	for k, item := range all[0].items {
		text := item.String()
		if firstChange[k] = slices.IndexFunc(all, func(n *node) bool { return n.items[k].String() != text }); firstChange[k] > 0 && item.key != nil {
			varying = append(varying, k)
		}
	}
	order := slices.SortedStableFunc(slices.Values(varying), func(a, b int) int { return firstChange[b] - firstChange[a] })
	reordered := make([]*node, len(all))
	for i, n := range all {
		reordered[i] = n.withKey(n.key)
		reordered[i].items = slices.Clone(n.items)
		for place, k := range order {
			reordered[i].items[varying[place]] = n.items[k]
		}
	}
	return reordered
}
