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
		"spellings":          cells(",", "−1|２|3-|12.5%|1'000|1,23,456|€ 5|1E3", "x=[-1 2 -3 0.125 1000 123456 5 1000]", auto),
		"missing":            cells(",", "1|NA|n/a|None|-|?|.|NULL", "x=[1 NaN NaN NaN NaN NaN NaN NaN]", auto),
		"own missing":        cells(",", "1|-999|gone", "x=[1 NaN NaN]", table.Dialect{Missing: []string{"-999", "gone"}}),
		"its value":          cells(",", "1|-999.0|-9.99e2", "x=[1 NaN NaN]", table.Dialect{Missing: []string{"-999"}}),
		"price in doubt":     cells("\t", "45.000 €|5 €", `!"45.000 €" may be 45 or 45000; give --decimal`, auto),
		"programs' dates":    cells(",", "Fri Jan  2 06:00:00 1970|Fri Jan 2 06:00:00 UTC 1970|02/Jan/1970:07:00:00 +0100|1970-01-02 01:00 EST", "x:date=[1.25 1.25 1.25 1.25]", auto),
		"eastern dates":      cells(",", "1970年1月2日|1970년 1월 3일 12:00|1970年2月", "x:date=[1 2.5 31]", auto),
		"foreign dates":      cells(",", "1. MÄRZ 1970|1er févr. 1970|2 de enero de 1970|août 1970", "x:date=[59 31 1 212]", auto),
		"periods":            cells(",", "Feb-70|03/1970|1970-Q2|1970Q3|Q4 1970", "x:date=[31 59 90 181 273]", auto),
		"codes, not periods": cells(",", "GEN-01|NOV-1234|02/5678|5521-Q2", `x=["GEN-01" "NOV-1234" "02/5678" "5521-Q2"]`, auto),
		"no month":           cells(",", "4 Main 2023|5 Elm 2023", `x=["4 Main 2023" "5 Elm 2023"]`, auto),
		"unknown zone":       cells(",", strings.ReplaceAll("1@|2@|3@|4@|5@|6@", "@", " May 2023 10:00 IST"), `!line 7, column x: "6 May 2023 10:00 IST" looks like a date`, auto),
		"None is a word":     cells(",", "None|Two|NA", `x=["None" "Two" ""]`, auto),
		"codes":              cells(",", "1|2|3+|3+|1", `x=["1" "2" "3+" "3+" "1"]`, auto),
		"versions":           cells(",", "1.2.10|1.3.11", `x=["1.2.10" "1.3.11"]`, auto),
		"stray word":         cells(",", "1|2|two|3", `!line 4, column x: "two" is not a number`, auto),
		"many strays":        cells(",", "1.5|2.5|low|3.5|low", `!line 4, column x: "low" is not a number`, auto),
		"infinite":           cells(",", "1|2|inf", `!line 4, column x: "inf" is not a finite number`, auto),
		"units":              cells(",", "1.5 kg|2 kg|3 kg|4 kg|5 kg|6 kg", `!"1.5 kg" is a number with a unit`, auto),
		"point":              cells(",", "1.234|5", "x=[1.234 5]", auto),
		"comma in doubt":     cells(",", "1,234|5", `!line 2, column x: "1,234" may be 1234 or 1.234; give --decimal`, auto),
		"point in doubt":     cells(";", "1.234|5", `!"1.234" may be 1.234 or 1234; give --decimal`, auto),
		"settled":            cells(";", "1.234|5,5", "x=[1234 5.5]", auto),
		"told":               cells(";", "1.234|5", "x=[1234 5]", table.Dialect{Decimal: "comma"}),
		"both marks":         cells(";", "1,5|2,5|3.5", `!line 4, column x: "3.5" is not a number where the decimal mark is ','`, auto),
		"date in doubt":      cells(",", "01/01/2024|01/02/2024", `!line 3, column x: "01/02/2024" may be 1 February or 2 January; give --dates`, auto),
		"date settled":       cells(",", "01/02/1970|13/01/1970", "x:date=[31 12]", auto),
		"date told":          cells(",", "01/02/1970", "x:date=[1]", table.Dialect{Dates: "mdy"}),
		"both orders":        cells(",", "13/01/1970|01/13/1970", "!line 3, column x: \"01/13/1970\" is not a date in the order dmy", auto),
		"no such day":        cells(",", "2023-02-27|2023-02-28|2023-02-29", `!line 4, column x: "2023-02-29" is not a date`, auto),
		"months, times":      cells(",", "1970-02|Mar 1970|2-Jan-70|Friday, January 2nd 1970 6:00 pm", "x:date=[31 59 1 1.75]", auto),
	})
}

func TestLabelsHaveOneSpelling(t *testing.T) {
	check(t, map[string]reading{
		"case":     {file: "y\nspam\nSpam\nspam.\nspam\nham\n", want: `→y=["spam" "spam" "spam" "spam" "ham"]`},
		"letters":  {file: "x,y\n1,a\n1,A\n1,a\n1,A\n", want: `x=[1 1 1 1] →y=["a" "A" "a" "A"]`},
		"spacing":  {file: "y\nhigh risk\nhigh  risk\nhigh risk\n", want: `→y=["high risk" "high risk" "high risk"]`},
		"initials": {file: "x,class\n1,Y\n1,y\n1,Y\n1,N\n1,n\n1,N\n", want: `x=[1 1 1 1 1 1] →class=["Y" "Y" "Y" "N" "N" "N"]`},
		"truth":    {file: "y\nTRUE\nFalse\n", want: `→y=["true" "false"]`},
		"numbers":  {file: "y\n+1\n1.0\n", want: "→y=[1 1]"},
	})
}
