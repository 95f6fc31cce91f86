package table

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/par"
)

// maxWorkbook is the most bytes that a workbook may unzip to.
const maxWorkbook = 4 << 30

// A workbookScan is what a pass over the XML of a workbook has found, by the names of its parts.
type workbookScan struct {
	archive *zip.Reader
	sheets  map[string]*sheetScan
}

// A sheetScan has, by line, what the library tells only after it has loaded a whole sheet.
type sheetScan struct {
	unsaved map[int][]int // the columns of formulas that have no result
	merges  map[int][]merge
}

// A merge is a cell that reaches down over others.
type merge struct {
	column, lastLine int
	text             string
	number           float64
}

// scanWorkbook also refuses a workbook that unzips to too much, and broken XML, at which the library would end a sheet without a word.
func scanWorkbook(ctx context.Context, source string, content *io.SectionReader) (w workbookScan, err error) {
	if w.archive, err = zip.NewReader(content, content.Size()); err != nil {
		return w, err
	}
	w.sheets = map[string]*sheetScan{}
	var sheets []*zip.File
	var total, held float64 // sheets are streamed, and the library holds the other parts
	for _, part := range w.archive.File {
		total += float64(part.UncompressedSize64)
		if isSheet, _ := path.Match("xl/worksheets/*.xml", part.Name); isSheet && w.sheets[part.Name] == nil {
			sheets, w.sheets[part.Name] = append(sheets, part), &sheetScan{map[int][]int{}, map[int][]merge{}}
		} else {
			held += float64(part.UncompressedSize64)
		}
	}
	if total > maxWorkbook {
		return w, fmt.Errorf("it unzips to more than the limit of %d GiB; save it as CSV", maxWorkbook>>30)
	}
	const copies = 4 // of a part, while it is unzipped and parsed
	if err := lines.Afford(ctx, source, copies*held); err != nil {
		return w, err
	}
	if len(sheets) == 0 {
		return w, errors.New("it is a zip archive, as a model file is, but no xlsx workbook; if the data is inside, unpack it")
	}
	return w, par.Try(len(sheets), func(k int) error { return w.sheets[sheets[k].Name].scan(ctx, sheets[k]) })
}

// of returns the scan of the sheet with a name. The workbook gives each an ID, and its relationships give that a part.
func (w workbookScan) of(book *excelize.File, name string) (*sheetScan, error) {
	var relationships struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	text, err := fs.ReadFile(w.archive, "xl/_rels/workbook.xml.rels")
	if err == nil {
		err = xml.Unmarshal(text, &relationships)
	}
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		for _, r := range relationships.Relationship {
			if scan := w.sheets["xl/worksheets/"+path.Base(r.Target)]; scan != nil && sheet.Name == name && r.ID == sheet.ID {
				return scan, nil
			}
		}
	}
	return &sheetScan{}, err
}

func (s *sheetScan) scan(ctx context.Context, part *zip.File) error {
	file, err := part.Open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	text := &tokenReader{Reader: file}
	var cell cellScan
	for decoder := xml.NewDecoder(text); ctx.Err() == nil; text.length = 0 {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", part.Name, err)
		}
		s.see(token, &cell)
	}
	return ctx.Err()
}

// A cellScan is the element <c> so far. It may hold a formula <f>, and then its result <v>.
type cellScan struct {
	element        xml.StartElement
	inside         string
	awaitingResult bool
}

func (s *sheetScan) see(token xml.Token, cell *cellScan) {
	switch token := token.(type) {
	case xml.StartElement:
		switch cell.inside = token.Name.Local; cell.inside {
		case "c":
			cell.element = token
		case "f":
			cell.awaitingResult = true
		case "v":
			cell.awaitingResult = cell.awaitingResult && attribute(cell.element, "t") != "str" // a text may be empty
		case "mergeCell":
			s.addMerge(attribute(token, "ref"))
		}
	case xml.CharData:
		cell.awaitingResult = cell.awaitingResult && cell.inside != "v" && cell.inside != "t"
	case xml.EndElement:
		if cell.inside = ""; token.Name.Local == "c" && cell.awaitingResult {
			if column, line, err := excelize.CellNameToCoordinates(attribute(cell.element, "r")); err == nil {
				s.unsaved[line] = append(s.unsaved[line], column-1)
			}
			cell.awaitingResult = false
		}
	}
}

// addMerge takes a range such as A2:A5. It keeps only the first column, since what reaches across is a title.
func (s *sheetScan) addMerge(cells string) {
	first, last, _ := strings.Cut(cells, ":")
	column, line, badFirst := excelize.CellNameToCoordinates(first)
	_, lastLine, badLast := excelize.CellNameToCoordinates(last)
	if badFirst == nil && badLast == nil && lastLine > line {
		s.merges[line] = append(s.merges[line], merge{column: column - 1, lastLine: lastLine})
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
