package table

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/decimal"
)

// Objects and arrays within a row are taken apart up to maxDepth, under names of up to maxPrefix bytes. Others are text.
const maxDepth, maxPrefix = 16, 256

// jsonColumns are the keys of some rows. Keys that differ only as [data.FoldName] allows are one column, unless a row has both.
type jsonColumns struct {
	names  []string
	column map[string]int       // by key
	alike  map[string]*likeKeys // by folded key
	family []*likeKeys          // of each name
	// With a schema, other keys are passed over, and its inputs are never taken apart.
	schema *data.Schema
	inputs func() nameIndex

	rows, values int // that were learned from
}

// likeKeys are those that fold to one.
type likeKeys struct {
	first   string
	lastRow int
	apart   bool
}

func newJSONColumns(schema *data.Schema) *jsonColumns {
	return &jsonColumns{
		column: map[string]int{}, alike: map[string]*likeKeys{}, schema: schema,
		inputs: sync.OnceValue(func() nameIndex { return newNameIndex(schema.Names()) }),
	}
}

// flatten visits the plain values inside an object or array, under names such as a.b and a.0, until visit returns false.
func (c *jsonColumns) flatten(prefix string, depth int, v gjson.Result, visit func(name string, v gjson.Result) bool) bool {
	position, more := 0, true
	v.ForEach(func(key, element gjson.Result) bool {
		name := key.Str
		if key.Type != gjson.String {
			name = strconv.Itoa(position)
		}
		name, position = prefix+name, position+1
		if element.Type == gjson.JSON && depth < maxDepth && len(name) <= maxPrefix && (c.schema == nil || c.inputs().find(name) == nil) {
			more = c.flatten(name+".", depth+1, element, visit)
		} else {
			more = visit(name, element)
		}
		return more
	})
	return more
}

// learn takes in the keys of a row, and reports whether they are within the limit.
func (c *jsonColumns) learn(row gjson.Result) bool {
	c.rows++
	return c.flatten("", 0, row, func(name string, _ gjson.Result) bool {
		j, known := c.column[name]
		if c.values++; !known {
			name, j = strings.Clone(name), len(c.names)
			folded := data.FoldName(name)
			c.alike[folded] = cmp.Or(c.alike[folded], &likeKeys{first: name})
			c.column[name], c.names, c.family = j, append(c.names, name), append(c.family, c.alike[folded])
		}
		keys := c.family[j]
		keys.apart, keys.lastRow = keys.apart || keys.lastRow == c.rows, c.rows
		return len(c.names) <= MaxColumns
	})
}

// settle joins the columns of like keys, after the last row has been learned from.
func (c *jsonColumns) settle() {
	all := c.names
	c.names = nil
	for j, name := range all {
		if keys := c.family[j]; keys.apart || keys.first == name {
			c.column[name], c.names = len(c.names), append(c.names, name)
		} else {
			c.column[name] = c.column[keys.first]
		}
	}
}

func (c *jsonColumns) find(name string) (j int, known bool) {
	if j, known = c.column[name]; known {
		return j, true
	}
	if keys := c.alike[data.FoldName(name)]; keys != nil && !keys.apart {
		return c.column[keys.first], true
	}
	return 0, false
}

// fill sets the cells of r. It returns the number of values, and whether all have a column or need none.
func (c *jsonColumns) fill(r *row, value gjson.Result) (cells int, known bool) {
	for j := range r.texts {
		r.texts[j], r.numbers[j] = "", math.NaN()
	}
	next := 0
	known = c.flatten("", 0, value, func(name string, v gjson.Result) bool {
		j, known := next, true
		if j >= len(c.names) || c.names[j] != name { // most rows repeat the order of the first
			j, known = c.find(name)
		}
		switch next, cells = j+1, cells+1; {
		case v.Type == gjson.Null:
		case !known:
			return c.schema != nil
		default:
			r.setJSON(j, v)
		}
		return true
	})
	return cells, known
}

func (r *row) setJSON(j int, v gjson.Result) {
	r.texts[j], r.numbers[j] = v.Str, math.NaN()
	if v.Type != gjson.String && v.Type != gjson.Null {
		r.texts[j] = v.Raw
		if x, isNumber := decimal.Parse(v.Raw, '.'); isNumber {
			r.numbers[j] = x
		}
	}
}
