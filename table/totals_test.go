package table_test

import (
	"testing"

	"github.com/kernfit/kernfit/table"
)

func TestTotalsAreKnownByTheirSums(t *testing.T) {
	const header, totals = "k,a,y\n", "45,450.0\n"
	const body = "r,1,10\nr,2,20\nr,3,30\nr,4,40\nr,5,50\nr,6,60\nr,7,70\nr,8,80\nr,9,90\n"
	o := table.Options{Ignore: []string{"k"}}
	clean := describe(read(t.Context(), header+body, o))
	check(t, map[string]reading{
		"unheaded":        {header + body + "," + totals, clean, o},
		"any heading":     {header + body + "All (9 flats)," + totals, clean, o},
		"first":           {header + "Total," + totals + body, clean, o},
		"then a mean":     {header + body + "Total," + totals + "Average,5,50\n", clean, o},
		"after a mean":    {header + body + "Average,5,50\nTotal (9)," + totals, clean, o},
		"then a source":   {header + body + "Total," + totals + "Source: the city,,\n", clean, o},
		"in their midst":  {header + body[:14] + "World," + totals + body[14:], clean, o},
		"then counts":     {header + body + "Total," + totals + "Count,9,9\nMax,9,90\n", clean, o},
		"subtotals":       {header + body[:28] + "Subtotal,10,100\n" + body[28:] + "Subtotal,,350\nAll," + totals, clean, o},
		"then more rows":  {header + body + "All," + totals + "r,1,1\nr,2,2\n", "a=[1 2 3 4 5 6 7 8 9 1 2] →y=[10 20 30 40 50 60 70 80 90 1 2]", o},
		"even steps":      {"y\n0\n10\n20\n30\n0\n10\n20\n30\n", "→y=[0 10 20 30 0 10 20 30]", table.Options{}},
		"joined files":    {header + body[:28] + "\ufeff" + header + body[28:], clean, o},
		"a class Average": {"k,y\nGood,1\nGood,2\nPoor,3\nAverage,4\nAverage,5\nTotal,15\n", "→y=[1 2 3 4 5]", o},
		"kinds of line":   {"k,y\nItem,1\nSubtotal,2\nTotal,3\nItem,4\nItem,5\nTotal,6\n", "→y=[1 2 3 4 5 6]", o},
		"a large row":     {header + body + "r,60,600\n", "a=[1 2 3 4 5 6 7 8 9 60] →y=[10 20 30 40 50 60 70 80 90 600]", o},
		"few counts":      {"y\n1\n1\n1\n0\n0\n0\n0\n0\n0\n3\n", "→y=[1 1 1 0 0 0 0 0 0 3]", table.Options{}},
	})
}
