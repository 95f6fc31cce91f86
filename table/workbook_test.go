package table_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/kernfit/kernfit/table"
)

// sheetOf returns a workbook with the rows on its second sheet, after a change.
func sheetOf(change func(book *excelize.File) error, rows ...[]any) string {
	book := excelize.NewFile()
	must(book.NewSheet("Data"))
	for i, cells := range rows {
		do(book.SetSheetRow("Data", fmt.Sprint("A", i+1), &cells))
	}
	do(change(book))
	return must(book.WriteToBuffer()).String()
}

func TestAWorkbookIsReadAsItIsShown(t *testing.T) {
	rows := [][]any{{"town", "x", "y"}, {"Oslo", 1, 2}, {nil, 3, 4}, {"Bern", 5, 6}, {nil, 7, 8}}
	merged := sheetOf(func(book *excelize.File) error { return book.MergeCell("Data", "A2", "A3") }, rows...)
	unsaved := sheetOf(func(book *excelize.File) error {
		return errors.Join(book.SetCellValue("Data", "B3", nil), book.SetCellFormula("Data", "B3", "1+2"))
	}, rows...)
	mixed := sheetOf(func(book *excelize.File) error { return book.SetSheetCol("Data", "B2", &[]any{"1.731,62", 1.096}) }, rows...)
	town := table.Options{Ignore: []string{"town"}}
	check(t, map[string]reading{
		"merged cell":    {file: merged, want: `x=[1 3 5 7] town=["Oslo" "Oslo" "Bern" ""] →y=[2 4 6 8]`},
		"formula":        {unsaved, `!line 3, column x: "a formula with no saved result" is not a number`, town},
		"unused formula": {unsaved, "→y=[2 4 6 8]", table.Options{Ignore: []string{"town", "x"}}},
		"half imported":  {mixed, "!line 3, column x: 1.096 is stored as a number among texts", town},
	})
}
