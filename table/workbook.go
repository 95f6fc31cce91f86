package table

import (
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/decimal"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
)

// A worksheet goes through the rows twice at once: the stored values have all
// their digits, and only the shown ones tell dates and truth values from numbers.
type worksheet struct {
	in            *input
	stored, shown *excelize.Rows
	from1904      bool
	line          int
	*sheetScan
	merging []merge // those that reach this line
}

func openWorkbook(ctx context.Context, in *input, o Options) (_ *sheet, err error) {
	defer in.guard(&err)
	content, err := in.whole(ctx)
	if err != nil {
		return nil, err
	}
	parts, err := scanWorkbook(ctx, in.name, content)
	if err != nil {
		return nil, err
	}
	book, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: maxWorkbook})
	if err != nil {
		return nil, err
	}
	in.closers = append(in.closers, func() { _ = book.Close() })
	name, err := chooseSheet(ctx, book, in.name, o.Sheet)
	if err != nil {
		return nil, err
	}
	markDates(book)
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	w := &worksheet{in: in, from1904: properties.Date1904 != nil && *properties.Date1904}
	if w.sheetScan, err = parts.of(book, name); err != nil {
		return nil, err
	}
	if len(w.unsaved) > 0 {
		job.Notice(ctx, "%s has formulas with no saved result; if their columns are needed, open it in a spreadsheet program and save it", in.name)
	}
	for _, rows := range []**excelize.Rows{&w.stored, &w.shown} {
		if *rows, err = book.Rows(name); err != nil {
			return nil, err
		}
		in.closers = append(in.closers, func() { _ = (*rows).Close() })
	}
	return &sheet{next: batches(w.read)}, nil
}

// chooseSheet returns the wanted sheet, or else the first visible one that is not mere notes beside a later one.
func chooseSheet(ctx context.Context, book *excelize.File, source, wanted string) (string, error) {
	const muchLarger = 3
	names := book.GetSheetList()
	if len(names) == 0 {
		return "", errors.New("it has no sheets")
	}
	if wanted != "" {
		if k := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }); k >= 0 {
			return names[k], nil
		}
		if n, err := strconv.Atoi(wanted); err == nil && n >= 1 && n <= len(names) {
			return names[n-1], nil
		}
		return "", data.Invalid("%s has no sheet %q; its sheets are %s", source, wanted, words.Listing(names))
	}
	best, most, used := names[0], 0, 0
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); !visible || len(names) == 1 {
			continue
		}
		cells := cellsAtTop(book, name)
		if used += min(cells, 1); cells > muchLarger*most {
			best, most = name, cells
		}
	}
	if used > 1 {
		job.Notice(ctx, "%s: read the sheet %q; --sheet picks another of %s", source, best, words.Listing(names))
	}
	return best, nil
}

func cellsAtTop(book *excelize.File, name string) (n int) {
	rows, err := book.Rows(name)
	if err != nil {
		return 0 // a chart
	}
	defer func() { _ = rows.Close() }()
	for i := 0; i < sampleSize && rows.Next(); i++ {
		cells, _ := rows.Columns(excelize.Options{RawCellValue: true})
		n += filledCells(row{texts: cells})
	}
	return n
}

// The number formats that markDates leaves, by their ids in ECMA-376.
const (
	generalFormat = 0
	dateMarker    = 9 // 0%
)

// markDates changes the styles in memory so that a number is shown with a
// percent sign if it is a date, whatever its pattern and language, and else plainly.
func markDates(book *excelize.File) {
	styles := book.Styles
	if styles == nil || styles.CellXfs == nil {
		return
	}
	isDate := map[int]bool{}
	for _, id := range []int{14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58} {
		isDate[id] = true
	}
	if styles.NumFmts != nil {
		literals := regexp.MustCompile(`"[^"]*"|\[[^]]*]|[\\_*].`)
		for _, custom := range styles.NumFmts.NumFmt {
			isDate[custom.NumFmtID] = strings.ContainsAny(literals.ReplaceAllString(custom.FormatCode, ""), "yYdD")
		}
	}
	styles.NumFmts = nil
	for k, style := range styles.CellXfs.Xf {
		id := generalFormat
		if style.NumFmtID != nil && isDate[*style.NumFmtID] {
			id = dateMarker
		}
		styles.CellXfs.Xf[k].NumFmtID = &id
	}
}

func (w *worksheet) read() (rows []row, err error) {
	defer w.in.guard(&err)
	for cells, text := 0, 0; cells < blockCells && text < mostText && w.stored.Next() && w.shown.Next(); {
		w.line++
		stored, err := w.stored.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, err
		}
		shown, err := w.shown.Columns()
		if err != nil {
			return nil, err
		}
		if r := w.row(stored, extend(shown, len(stored))); r.firstFilled() != "" {
			w.complete(&r)
			rows, cells, text = append(rows, r), cells+len(stored), text+r.textLength()
		}
	}
	return rows, w.stored.Error()
}

func (w *worksheet) row(stored, shown []string) row {
	r := blankRow(w.line, len(stored))
	for j, cell := range stored {
		switch x, isNumber := decimal.Parse(cell, '.'); {
		case !isNumber:
			r.texts[j] = cell
		case shown[j] == cell:
			r.texts[j], r.numbers[j] = cell, x
		case strings.Contains(shown[j], "%"):
			r.setTime(j, w.time(x))
		case shown[j] == "TRUE" || shown[j] == "FALSE":
			r.texts[j] = shown[j]
		default:
			r.numbers[j] = x
		}
	}
	return r
}

// complete fills in the cells that the library leaves empty, though a spreadsheet shows something there.
func (w *worksheet) complete(r *row) {
	set := func(j int, text string, x float64) {
		for len(r.texts) <= j {
			r.texts, r.numbers = append(r.texts, ""), append(r.numbers, math.NaN())
		}
		r.texts[j], r.numbers[j] = text, x
	}
	for _, j := range w.unsaved[r.line] {
		set(j, "a formula with no saved result", math.NaN()) // a stray word, if the column is used
	}
	w.merging = slices.DeleteFunc(w.merging, func(m merge) bool { return m.lastLine < r.line })
	for _, m := range w.merging {
		set(m.column, m.text, m.number)
	}
	for _, m := range w.merges[r.line] {
		if m.column < len(r.texts) {
			m.text, m.number = r.texts[m.column], r.numbers[m.column]
			w.merging = append(w.merging, m)
		}
	}
}

// time converts a serial date, to the millisecond that spreadsheets keep.
func (w *worksheet) time(serial float64) time.Time {
	const millisecondsPerDay = 24 * 60 * 60 * 1000
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if w.from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if serial >= 1 && serial < 60 {
		serial++ // Excel counts a 29 February 1900
	}
	return time.UnixMilli(epoch.UnixMilli() + int64(math.Round(serial*millisecondsPerDay)))
}
