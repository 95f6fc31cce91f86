package table_test

import (
	"strings"
	"testing"

	"github.com/kernfit/kernfit/table"
)

// cells reads a column x of the cells between bars, beside a constant that is ignored.
func cells(separator, column, want string, d table.Dialect) reading {
	start := "\n1" + separator + `"`
	file := "k" + separator + "x" + start + strings.ReplaceAll(column, "|", `"`+start) + `"`
	return reading{file, want, table.Options{NoTarget: true, Ignore: []string{"k"}, Dialect: d}}
}

func TestColumnsAreReadAsWhatTheyHold(t *testing.T) {
	var auto table.Dialect
	check(t, map[string]reading{
		"spellings":      cells(",", "−1|２|3-|12.5%|1'000|1,23,456|€ 5|1E3", "x=[-1 2 -3 0.125 1000 123456 5 1000]", auto),
		"missing":        cells(",", "1|NA|n/a|None|-|?|.|NULL", "x=[1 NaN NaN NaN NaN NaN NaN NaN]", auto),
		"own missing":    cells(",", "1|-999|gone", "x=[1 NaN NaN]", table.Dialect{Missing: []string{"-999", "gone"}}),
		"None is a word": cells(",", "None|Two|NA", `x=["None" "Two" ""]`, auto),
		"codes":          cells(",", "1|2|3+|3+|1", `x=["1" "2" "3+" "3+" "1"]`, auto),
		"versions":       cells(",", "1.2.10|1.3.11", `x=["1.2.10" "1.3.11"]`, auto),
		"stray word":     cells(",", "1|2|two|3", `!line 4, column x: "two" is not a number`, auto),
		"many strays":    cells(",", "1.5|2.5|low|3.5|low", `!line 4, column x: "low" is not a number`, auto),
		"infinite":       cells(",", "1|2|inf", `!line 4, column x: "inf" is not a finite number`, auto),
		"units":          cells(",", "1.5 kg|2 kg|3 kg|4 kg|5 kg|6 kg", `!"1.5 kg" is a number with a unit`, auto),
		"point":          cells(",", "1.234|5", "x=[1.234 5]", auto),
		"comma in doubt": cells(",", "1,234|5", `!line 2, column x: "1,234" may be 1234 or 1.234; give --decimal`, auto),
		"point in doubt": cells(";", "1.234|5", `!"1.234" may be 1.234 or 1234; give --decimal`, auto),
		"settled":        cells(";", "1.234|5,5", "x=[1234 5.5]", auto),
		"told":           cells(";", "1.234|5", "x=[1234 5]", table.Dialect{Decimal: "comma"}),
		"both marks":     cells(";", "1,5|2,5|3.5", `!line 4, column x: "3.5" is not a number where the decimal mark is ','`, auto),
		"date in doubt":  cells(",", "01/01/2024|01/02/2024", `!line 3, column x: "01/02/2024" may be 1 February or 2 January; give --dates`, auto),
		"date settled":   cells(",", "01/02/1970|13/01/1970", "x:date=[31 12]", auto),
		"date told":      cells(",", "01/02/1970", "x:date=[1]", table.Dialect{Dates: "mdy"}),
		"both orders":    cells(",", "13/01/1970|01/13/1970", "!line 3, column x: \"01/13/1970\" is not a date in the order dmy", auto),
		"no such day":    cells(",", "2023-02-27|2023-02-28|2023-02-29", `!line 4, column x: "2023-02-29" is not a date`, auto),
		"months, times":  cells(",", "1970-02|Mar 1970|2-Jan-70|Friday, January 2nd 1970 6:00 pm", "x:date=[31 59 1 1.75]", auto),
	})
}

func TestLabelsHaveOneSpelling(t *testing.T) {
	check(t, map[string]reading{
		"case":    {file: "y\nspam\nSpam\nspam.\nspam\nham\n", want: `→y=["spam" "spam" "spam" "spam" "ham"]`},
		"letters": {file: "x,y\n1,a\n1,A\n1,a\n1,A\n", want: `x=[1 1 1 1] →y=["a" "A" "a" "A"]`},
		"truth":   {file: "y\nTRUE\nFalse\n", want: `→y=["true" "false"]`},
		"numbers": {file: "y\n+1\n1.0\n", want: "→y=[1 1]"},
	})
}
