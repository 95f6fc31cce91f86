package table

import (
	"context"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
)

// wantedNames returns names that the header must hold, if the options tell any.
func wantedNames(o Options) []string {
	if o.Schema != nil {
		return o.Schema.Names()
	}
	return slices.DeleteFunc(slices.Concat([]string{o.Target, o.Weight, o.Variance, o.Group, o.Time}, o.Ignore, o.Keep), func(name string) bool {
		return name == "" || allDigits(name)
	})
}

// layoutOf returns the names of a file of the given width that follows the
// training file: in full, without its target, or in its inputs alone. It is nil if none fits.
func layoutOf(schema *data.Schema, width int) []string {
	inputs := schema.Names()
	full := schema.Header
	if full == nil && schema.Target != "" {
		full = append(slices.Clone(inputs), schema.Target)
	} else if full == nil {
		full = inputs
	}
	index := newNameIndex(inputs)
	isTarget := func(name string) bool { return name == schema.Target || slices.Contains(schema.Targets, name) }
	for _, keep := range []func(name string) bool{
		func(string) bool { return true },
		func(name string) bool { return !isTarget(name) },
		func(name string) bool { return isTarget(name) || index.exact[name] != nil },
		func(name string) bool { return index.exact[name] != nil },
	} {
		if layout := slices.DeleteFunc(slices.Clone(full), func(name string) bool { return !keep(name) }); len(layout) == width {
			return layout
		}
	}
	return nil
}

func isPositional(names []string) bool {
	for j, name := range names {
		if name != positionalName(j) {
			return false
		}
	}
	return names != nil
}

// nameColumns returns a name for each column, or "" for one that is no part of the table.
func nameColumns(ctx context.Context, source string, written []string, tallies []tally, schema *data.Schema) ([]string, error) {
	if written == nil {
		return nameByPosition(source, tallies, schema)
	}
	names := slices.Clone(written)
	tallies = extend(tallies, len(names))
	for j, name := range names {
		names[j] = cleanText(name)
		switch rowNames := j == 0 && (name == "" || name == "Unnamed: 0") || strings.HasPrefix(name, "__index_level_"); {
		case rowNames && len(names) > 1:
			if names[j] = ""; tallies[j].filled && schema == nil {
				job.Notice(ctx, "%s: left out column %d, which has no name and so is taken to name the rows", source, j+1)
			}
		case name == "" && tallies[j].filled:
			names[j] = positionalName(j)
		}
	}
	return names, nil
}

// nameByPosition names the columns between any empty margins: as the schema does, or else by number.
func nameByPosition(source string, tallies []tally, schema *data.Schema) ([]string, error) {
	from, to := 0, len(tallies)
	for from < to && !tallies[from].filled {
		from++
	}
	for to > from && !tallies[to-1].filled {
		to--
	}
	names := make([]string, len(tallies))
	if schema == nil || schema.Columns == nil && schema.Width > 0 {
		if schema != nil && to-from < schema.Width {
			from, to = 0, len(names)
		}
		for j := from; j < to; j++ {
			names[j] = positionalName(j - from)
		}
		return names, nil
	}
	for _, span := range [][2]int{{0, len(names)}, {0, to}, {from, to}} {
		if layout := layoutOf(schema, span[1]-span[0]); layout != nil {
			copy(names[span[0]:], layout)
			return names, nil
		}
	}
	return nil, data.Invalid("%s has %d columns and no header, but the model needs %s; add a header, or give --header with its line",
		source, to-from, words.Listing(schema.Names()))
}
