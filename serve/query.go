package serve

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/table"
)

// A query is what the parameters of a URL ask for. They are named as the flags of kernfit predict are.
type query struct {
	read             table.Options
	scores, pairwise bool
}

func (x *exchange) parseQuery() (query, error) {
	q := query{read: table.Options{Schema: &x.summary.Input, NoTarget: true, Dialect: x.options.Dialect}}
	values, err := url.ParseQuery(x.r.URL.RawQuery)
	if err != nil {
		return q, data.Invalid("the URL's parameters cannot be read: %w", err)
	}
	d := &q.read.Dialect
	settings := map[string]any{
		"keep": &q.read.Keep, "scores": &q.scores, "pairwise": &q.pairwise, "variance": &q.read.Variance,
		"header": &d.Header, "separator": &d.Separator, "decimal": &d.Decimal, "dates": &d.Dates, "encoding": &d.Encoding, "missing": &d.Missing,
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch value := values.Get(name); setting := settings[name].(type) {
		case *string:
			*setting = value
		case *[]string:
			*setting = strings.Split(strings.Join(values[name], ","), ",")
		case *bool:
			if *setting, err = strconv.ParseBool(value); value == "" {
				*setting = true
			} else if err != nil {
				return q, data.Invalid("the parameter %s is %.40q; it must be true or false", name, value)
			}
		default:
			return q, data.Invalid("there is no parameter %.40q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(settings)), ", "))
		}
	}
	return q, nil
}
