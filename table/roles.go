package table

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/words"
)

// A field is one use of one column of the file.
type field struct {
	column int
	name   string
	kind   kind
}

// roles says which column serves as what. A role that nobody has is nil.
type roles struct {
	inputs, kept                          []*field
	target, weight, variance, group, time *field
	moreTargets                           []*field
}

// A casting gives out the roles.
type casting struct {
	roles
	source  string
	options Options
	names   []string // "" for a column that is no part of the table
	index   nameIndex
	taken   []int // how many roles each column has that make it no input, unless a schema says so
	tallies []tally
	text    []bool
	err     error // the first
}

func castRoles(source string, names []string, tallies []tally, o Options) (roles, error) {
	c := &casting{source: source, options: o, names: names, tallies: tallies, index: newNameIndex(names)}
	c.taken, c.text = make([]int, len(names)), make([]bool, len(names))
	c.castOptions()
	switch {
	case c.err != nil:
	case o.Schema == nil:
		c.castFree()
	case o.keptByNumber, o.Schema.Columns == nil && o.Schema.Width > 0, isPositional(o.Schema.Header) && c.index.find(positionalName(0)) == nil:
		c.castByPosition(o.Schema)
	default:
		c.castByName(o.Schema)
	}
	switch {
	case c.target == nil:
	case slices.Equal(o.Classes, truthClasses):
		c.target.kind = truthKind
	case c.text[c.target.column], slices.ContainsFunc(o.Classes, func(name string) bool { return !isNumberLabel(name) }):
		c.target.kind = textKind
	}
	return c.roles, c.err
}

func (c *casting) fail(format string, args ...any) {
	if c.err == nil {
		c.err = data.Invalid("%s"+format, append([]any{c.source}, args...)...)
	}
}

func (c *casting) castOptions() {
	o := c.options
	for _, name := range o.Ignore {
		for _, j := range c.find(name, "--ignore") {
			c.taken[j]++
		}
	}
	for _, name := range o.Text {
		for _, j := range c.find(name, "--text") {
			c.text[j] = true
		}
	}
	for _, name := range o.Keep {
		c.kept = append(c.kept, c.take(name, "--keep", textKind))
	}
	if o.Weight != "" {
		c.weight = c.take(o.Weight, "--weight", numberKind)
	}
	if o.Variance != "" {
		c.variance = c.take(o.Variance, "--variance", numberKind)
	}
	if o.Group != "" {
		c.group = c.take(o.Group, "--group", textKind)
	}
	if o.Target != "" {
		c.takeTargets(o.Target)
	}
	if o.Time != "" {
		c.time = c.one(c.find(o.Time, "--time"), undecided)
	}
}

// takeTargets takes the column of that name, or else several whose names are parted by commas.
func (c *casting) takeTargets(names string) {
	if c.index.find(names) != nil || !strings.Contains(names, ",") {
		c.target = c.take(names, "--target", undecided)
		return
	}
	var targets []*field
	for name := range strings.SplitSeq(names, ",") {
		targets = append(targets, c.take(strings.TrimSpace(name), "--target", numberKind))
	}
	c.target, c.moreTargets = targets[0], targets[1:]
}

// find returns the columns that an option means by a name or a number.
func (c *casting) find(name, option string) []int {
	if found := c.index.find(name); found != nil {
		return found
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(c.names) {
		return []int{n - 1}
	}
	c.fail(" has no column %q, which %s names; its columns are %s", name, option, c.list())
	return nil
}

func (c *casting) list() string {
	return words.Listing(slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return name == "" }))
}

// one returns a field for the only column found, or nil after a failure.
func (c *casting) one(found []int, k kind) *field {
	switch {
	case len(found) > 1:
		c.fail(": columns %d and %d are both named %s; rename one", found[0]+1, found[1]+1, c.names[found[0]])
	case len(found) == 1 && !utf8.ValidString(c.names[found[0]]):
		c.fail(", header: %w", notUTF8(c.names[found[0]]))
	case len(found) == 1:
		return &field{found[0], c.names[found[0]], k}
	}
	return nil
}

func (c *casting) take(name, option string, k kind) *field {
	f := c.one(c.find(name, option), k)
	if f != nil {
		c.taken[f.column]++
	}
	return f
}

// free returns the columns that have no role yet.
func (c *casting) free() (columns []int) {
	for j, name := range c.names {
		if name != "" && c.taken[j] == 0 {
			columns = append(columns, j)
		}
	}
	return columns
}

// castFree makes inputs of all the columns that are left, and the last the target if one is wanted.
func (c *casting) castFree() {
	free := c.free()
	if c.target == nil && !c.options.NoTarget {
		last := len(free) - 1
		if last >= 0 && c.time != nil && free[last] == c.time.column {
			last--
		}
		if last < 0 {
			c.fail(" has no column left to be the target")
			return
		}
		if k := slices.IndexFunc(c.kept, func(f *field) bool { return f.column > free[last] && c.mayBeTarget(f) }); k >= 0 {
			c.fail(": the target may be %s, which is kept, or %s before it; name it in --target", c.kept[k].name, c.names[free[last]])
		}
		c.target = c.one(c.rivals(free[last]), undecided)
		free = slices.Delete(free, last, last+1)
	}
	for _, j := range free {
		k := undecided
		if c.text[j] {
			k = textKind
		}
		c.inputs = append(c.inputs, c.one(c.rivals(j), k))
	}
}

// rivals returns the columns that have the very name of column j.
func (c *casting) rivals(j int) []int { return c.index.exact[c.names[j]] }

// schemaInputs returns the inputs of a schema, as yet without columns.
func schemaInputs(schema *data.Schema) (inputs []*field) {
	for j := range schema.Width {
		f := &field{name: positionalName(j), kind: numberKind}
		if schema.Columns != nil {
			f.name, f.kind = schema.Columns[j].Name, kindOf(schema.Columns[j].Kind)
		}
		inputs = append(inputs, f)
	}
	for _, name := range schema.Text {
		inputs = append(inputs, &field{name: name, kind: textKind})
	}
	return inputs
}

func (c *casting) castByName(schema *data.Schema) {
	c.inputs = schemaInputs(schema)
	var missing []string
	user := make([]*field, len(c.names))
	for _, f := range c.inputs {
		found := c.one(c.index.find(f.name), f.kind)
		switch {
		case found == nil:
			missing = append(missing, f.name)
		case user[found.column] == nil:
			f.column, user[found.column] = found.column, f
		case found.name == f.name: // x and X are two inputs, and the file has only this one
			missing = append(missing, user[found.column].name)
		default:
			missing = append(missing, f.name)
		}
	}
	if missing != nil {
		c.fail(" has no column %s, which the model needs; its columns are %s", words.Listing(missing), c.list())
	}
	if c.target == nil && !c.options.NoTarget {
		if f := c.one(c.index.find(schema.Target), undecided); f != nil && user[f.column] == nil {
			c.target = f
		}
		for k := 1; k < len(schema.Targets) && c.target != nil; k++ {
			c.target.kind = numberKind
			c.moreTargets = append(c.moreTargets, c.take(schema.Targets[k], "the model, as a target,", numberKind))
		}
	}
}

// mayServe reports whether a kept column has no other role, and no name such as id, row_id or customerID.
func (c *casting) mayServe(kept *field) bool {
	isID, _ := regexp.MatchString(`(^|[^a-zA-Z])(?i:id)$|[a-z]I[dD]$`, kept.name) // the pattern is valid
	return c.taken[kept.column] == 1 && !isID
}

func (c *casting) mayBeTarget(kept *field) bool {
	k := c.tallies[kept.column].kind
	return c.mayServe(kept) && k != dateKind && (k != textKind || c.options.Classify)
}
