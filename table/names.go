package table

import (
	"strconv"

	"github.com/kernfit/kernfit/data"
)

// A nameIndex finds columns by name: as it is spelled, or else without regard
// to letter case, spaces and the marks that stand in for spaces.
type nameIndex struct {
	exact, folded map[string][]int
}

func newNameIndex(names []string) nameIndex {
	index := nameIndex{make(map[string][]int, len(names)), make(map[string][]int, len(names))}
	for j, name := range names {
		if name != "" {
			key := data.FoldName(name)
			index.exact[name], index.folded[key] = append(index.exact[name], j), append(index.folded[key], j)
		}
	}
	return index
}

func (index nameIndex) find(name string) []int {
	if found := index.exact[name]; found != nil || name == "" {
		return found
	}
	return index.folded[data.FoldName(name)]
}

// positionalName names column j of a file that does not.
func positionalName(j int) string { return "column" + strconv.Itoa(j+1) }
