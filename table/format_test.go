package table_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/kernfit/kernfit/table"
)

const (
	cleanCSV = `day,dose,town,smoker,y
2024-01-31,1234.5,Zürich,true,well
2024-02-01,,"Oslo, east",false,sick
2024-02-02,-0.30000000000000004,Zürich,false,well
`
	cleanTable = `day:date=[19753 19754 19755] dose=[1234.5 NaN -0.30000000000000004] smoker:indicator=[1 0 0] ` +
		`town=["Zürich" "Oslo, east" "Zürich"] →y=["well" "sick" "well"]`
	cleanJSON = `{"day":"2024-01-31","dose":1234.5,"town":"Z\u00fcrich","smoker":true,"y":"well"}
{"y":"sick","day":"2024-02-01","dose":NaN,"town":"Oslo, east","smoker":false}
{"day":"2024-02-02","dose":-0.30000000000000004,"town":"Zürich","smoker":false,"y":"well"}`
)

func respelled(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }

func day(n int) time.Time { return time.Date(2024, 1, n, 0, 0, 0, 0, time.UTC) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func do(err error) { must(0, err) }

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(text)))
	do(w.Close())
	return b.String()
}

// workbook has notes on its first sheet, and the table below a title, with formats that hide digits.
func workbook(from1904 bool) string {
	book := excelize.NewFile()
	do(book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	do(book.SetSheetCol("Sheet1", "A1", &[]any{"Read me", "The data follow."}))
	must(book.NewSheet("Data"))
	for i, cells := range [][]any{
		{"Visits"},
		{"day", "dose", "town", "smoker", "y"},
		{day(31), 1234.5, "Zürich", true, "well"},
		{day(32), nil, "Oslo, east", false, "sick"},
		{day(33), -0.30000000000000004, "Zürich", false, "well"},
	} {
		do(book.SetSheetRow("Data", fmt.Sprint("B", i+2), &cells))
	}
	do(book.SetCellDefault("Data", "C6", "-0.30000000000000004")) // the library would write 15 digits
	do(book.SetCellStyle("Data", "B4", "B5", must(book.NewStyle(&excelize.Style{CustomNumFmt: new("[$-407]d. mmm")}))))
	do(book.SetCellStyle("Data", "C4", "C6", must(book.NewStyle(&excelize.Style{CustomNumFmt: new(`0% "a day";[Red]0`)}))))
	return must(book.WriteToBuffer()).String()
}

// withSheetsCut returns a sound archive in which the sheets' XML stops short.
func withSheetsCut(book string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, part := range must(zip.NewReader(strings.NewReader(book), int64(len(book)))).File {
		text := must(io.ReadAll(must(part.Open())))
		if strings.Contains(part.Name, "worksheets") {
			text = text[:bytes.LastIndex(text, []byte("<row"))]
		}
		must(must(w.Create(part.Name)).Write(text))
	}
	do(w.Close())
	return b.String()
}

func parquetFile[T any](rows ...T) string {
	var b bytes.Buffer
	do(parquet.Write(&b, rows, parquet.MaxRowsPerRowGroup(2)))
	return b.String()
}

func cleanParquet() string {
	type visit struct {
		Day    time.Time `parquet:"day"`
		Dose   *float64  `parquet:"dose"`
		Town   string    `parquet:"town,dict"`
		Smoker bool      `parquet:"smoker"`
		Y      string    `parquet:"y,zstd"`
	}
	return parquetFile(visit{day(31), new(1234.5), "Zürich", true, "well"}, visit{day(32), nil, "Oslo, east", false, "sick"},
		visit{day(33), new(-0.30000000000000004), "Zürich", false, "well"})
}

func npyFile(dtype string, fortran bool, shape string, values any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dtype, map[bool]string{true: "True", false: "False"}[fortran], shape)
	file := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	if dtype[0] == '>' {
		return string(must(binary.Append(file, binary.BigEndian, values)))
	}
	return string(must(binary.Append(file, binary.LittleEndian, values)))
}

func TestEveryFormatAndSpellingGivesTheSameTable(t *testing.T) {
	readings := map[string]reading{}
	for name, file := range map[string]string{
		"clean":          cleanCSV,
		"CRLF":           respelled("\n", "\r\n"),
		"CR":             respelled("\n", "\r"),
		"BOM":            "\ufeff" + cleanCSV,
		"UTF-16":         must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanCSV)),
		"tabs":           respelled(`"Oslo, east"`, "Oslo, east", ",", "\t"),
		"German":         respelled(", ", ", ", ",", ";", "1234.5", "1.234,5", ".", ",", "2024-01-31", "31.01.2024", "2024-02-01", "1.2.2024"),
		"sep line":       "sep=|\n" + respelled(", ", ", ", ",", "|"),
		"title":          "Visits, 2024\n\n" + cleanCSV,
		"padded title":   "Visits,,,,\nExported,2024-03-01,by,me,\n,,,,\n" + cleanCSV,
		"empty rows":     respelled("sick\n", "sick\n\n,,,,\n  \n") + ",,,,\n",
		"empty margin":   respelled("\n", ",\n"),
		"totals":         cleanCSV + "Total,1234.2,,,\n",
		"spaces":         respelled(", ", ", ", ",", " , ", "\n", " \n"),
		"NA":             respelled(",,", ",#N/A,"),
		"letter case":    respelled("true", "TRUE", "false", "False"),
		"accents":        respelled("ü", "u\u0308"),
		"money":          respelled("1234.5", `"$1,234.50"`, "-0.30000000000000004", "(0.30000000000000004)"),
		"US dates":       respelled("2024-01-31", "1/31/24", "2024-02-01", "2/1/2024 12:00 AM", "2024-02-02", `"Feb 2, 2024"`),
		"zones":          respelled("2024-01-31", "2024-01-31T05:30:00+05:30", "2024-02-01", "31 Jan 2024 19:00:00 -0500", "2024-02-02", "2024/02/02 00:00 UTC"),
		"gzip":           gzipped(cleanCSV),
		"JSON Lines":     cleanJSON,
		"JSON array":     "[\n" + strings.NewReplacer("\n", ",\n", "NaN", "null").Replace(cleanJSON) + "]",
		"indented JSON":  strings.NewReplacer("{", "{\n", "NaN", "null").Replace(cleanJSON),
		"xlsx":           workbook(false),
		"xlsx from 1904": workbook(true),
		"Parquet":        cleanParquet(),
		"zipped Parquet": gzipped(cleanParquet()),
	} {
		readings[name] = reading{file: file, want: cleanTable}
	}
	readings["Windows-1252"] = reading{respelled("ü", "\xfc"), cleanTable, dialect(table.Dialect{Encoding: "windows-1252"})}
	check(t, readings)
}

func TestArraysAreTablesWithoutAHeader(t *testing.T) {
	const want = "column1=[1 4] column2=[-2 5] →column3=[3 6]"
	check(t, map[string]reading{
		"CSV":        {file: "1,-2,3\n4,5,6\n", want: want},
		"blanks":     {file: "  1  -2 3\n  4   5 6\n", want: want},
		"JSON":       {file: "[1,-2,3]\n[4,5,6]\n", want: want},
		"float64":    {file: npyFile("<f8", false, "2, 3", []float64{1, -2, 3, 4, 5, 6}), want: want},
		"float16":    {file: npyFile("<f2", false, "2, 3", []uint16{0x3c00, 0xc000, 0x4200, 0x4400, 0x4500, 0x4600}), want: want},
		"Fortran":    {file: npyFile("<f4", true, "2, 3", []float32{1, 4, -2, 5, 3, 6}), want: want},
		"big-endian": {file: npyFile(">i2", false, "2, 1, 3", []int16{1, -2, 3, 4, 5, 6}), want: want},
	})
}

func TestParquetLogicalTypes(t *testing.T) {
	type record struct {
		ID     int64
		Price  int64     `parquet:"price,decimal(2:10)"`
		Day    int32     `parquet:"day,date"`
		Count  uint32    `parquet:"count"`
		Vector []float64 `parquet:"v,list"`
	}
	check(t, map[string]reading{"types": {
		parquetFile(record{1<<62 + 1, -125, 19000, 4e9, []float64{1, 2}}),
		`price=[-1.25] day:date=[19000] count=[4e+09] v.0=[1] v.1=[2] +ID=["4611686018427387905"]`,
		table.Options{Keep: []string{"id"}, NoTarget: true},
	}})
}

func TestAPandasIndexIsNotTheTarget(t *testing.T) {
	var file bytes.Buffer
	do(parquet.Write(&file, []struct{ X, Y, Week float64 }{{1, 2, 3}}, parquet.KeyValueMetadata("pandas", `{"index_columns": ["Week"]}`)))
	check(t, map[string]reading{"index": {file.String(), "Week=[3] X=[1] →Y=[2]", table.Options{}}})
}

// withHugePage has the first page of a Parquet file claim a gigabyte.
func withHugePage(file string) string {
	header, _ := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{UncompressedPageSize: 1 << 30, CompressedPageSize: 1})
	return file[:4] + string(header) + file[4+len(header):]
}

func TestDamagedFilesAreRefused(t *testing.T) {
	half := func(file string) string { return file[:len(file)/2] }
	check(t, map[string]reading{
		"gzip":         {file: half(gzipped(cleanCSV)), want: "!cannot be read: unexpected EOF"},
		"xlsx":         {file: half(workbook(false)), want: "!cannot be read"},
		"xlsx XML":     {file: withSheetsCut(workbook(false)), want: "!XML syntax error"},
		"Parquet page": {file: withHugePage(cleanParquet()), want: "!a page is larger than its column"},
		"stray quotes": {file: "text\ty\n\"Urgent\t1\nhello\t2\nof 27\"\t3\n", want: "!line 2: a cell starts with a quote, and what follows"},
		"no JSON rows": {file: "[]", want: "!has no rows"},
		"sheet":        {workbook(false), "!its sheets are Sheet1, Data", dialect(table.Dialect{Sheet: "other"})},
		"Parquet":      {file: half(cleanParquet()), want: "!cannot be read"},
		"npy":          {file: npyFile("<f8", false, "1000000000000, 2", []float64{1, 2}), want: "!ends before"},
		"npy strings":  {file: npyFile("<U3", false, "1,", []byte{}), want: "!its elements are <U3"},
		"npy infinite": {file: npyFile("<f2", false, "1, 2", []uint16{0x7c00, 0}), want: "!row 1, column column1"},
		"JSON":         {file: "{\"a\":1}\n{\"a\":", want: "!line 2: the line is not valid JSON"},
		"JSON array":   {file: `[{"a":1},{"a":2}`, want: "!row 3"},
		"open quote":   {file: "a,y\n\"x,1\n\"z\",2\n", want: "!line 2: a cell starts with a quote"},
		"short row":    {file: "a,b,y\n1,2,3\n4,5\n", want: "!line 3: the row has 2 cells"},
		"long row":     {file: "a,y\n1,2\n3,4\n5,6,7\n", want: `!line 4: cell 3, "7", is beyond`},
		"not UTF-8":    {file: respelled("ü", "\xfc"), want: "!line 2, column town: \"Z\\xfcrich\" is not UTF-8"},
		"too wide":     {file: strings.Repeat("1,", table.MaxColumns+1), want: "!more columns than the limit"},
	})
}
