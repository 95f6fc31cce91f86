package table_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/table"
)

func ExampleRead() {
	file := "Visits\n\nid;Day;Dose;Ward;Outcome\n007;31.01.2024;1,5;north;well\n008;01.02.2024;NA;south;sick\n"
	t, err := table.Read(context.Background(), "-", table.Options{Keep: []string{"id"}, Stdin: strings.NewReader(file)})
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Kept, t.X.Row(0).Values, t.X.Row(1).Values, t.Text, t.Target.Labels)
	// Output: [{id [007 008]}] [19753 1.5] [19754 NaN] [{Ward [north south]}] [well sick]
}

func read(ctx context.Context, file string, o table.Options) (*table.Table, error) {
	o.Stdin = strings.NewReader(file)
	return table.Read(ctx, "-", o)
}

// describe writes a table as name=[cells] for each column, with a mark for its role or kind.
func describe(t *table.Table, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for j := range t.X.Width() {
		cells, name := make([]float64, t.Len()), t.ColumnName(j)
		for i := range cells {
			cells[i] = t.X.Row(i).At(j)
		}
		if t.Columns != nil && t.Columns[j].Kind != data.Number {
			name += ":" + string(t.Columns[j].Kind)
		}
		parts = append(parts, fmt.Sprintf("%s=%v", name, cells))
	}
	for _, c := range t.Text {
		parts = append(parts, fmt.Sprintf("%s=%q", c.Name, c.Values))
	}
	if y := t.Target; y != nil && y.Labels != nil {
		parts = append(parts, fmt.Sprintf("→%s=%q", y.Name, y.Labels))
	} else if y != nil {
		parts = append(parts, fmt.Sprintf("→%s=%v", y.Name, y.Values))
	}
	for _, c := range t.Kept {
		parts = append(parts, fmt.Sprintf("+%s=%q", c.Name, c.Values))
	}
	return strings.Join(parts, " ")
}

// A reading is a file and its description, or after "!" a part of the message that refuses it.
type reading struct {
	file, want string
	options    table.Options
}

func check(t *testing.T, readings map[string]reading) {
	t.Helper()
	for name, r := range readings {
		got, err := read(t.Context(), r.file, r.options)
		text := describe(got, err)
		if part, refused := strings.CutPrefix(r.want, "!"); refused && errors.Is(err, data.ErrInvalid) && strings.Contains(text, part) {
			continue
		}
		if text != r.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, text, r.want)
		}
	}
}

func dialect(d table.Dialect) table.Options { return table.Options{Dialect: d} }

func TestRoles(t *testing.T) {
	const file = "Patient ID,a,b,c\n12345678901234567891,1,2,3\n007,4,5,6\n"
	id := []string{"patient_id"}
	check(t, map[string]reading{
		"keep":        {file, `a=[1 4] b=[2 5] →c=[3 6] +Patient ID=["12345678901234567891" "007"]`, table.Options{Keep: id}},
		"target":      {file, "b=[2 5] c=[3 6] →a=[1 4]", table.Options{Target: "A", Ignore: id}},
		"by number":   {file, "a=[1 4] →b=[2 5]", table.Options{Ignore: []string{"1", "4"}}},
		"no target":   {file, "a=[1 4] b=[2 5] c=[3 6]", table.Options{NoTarget: true, Ignore: id}},
		"text":        {file, `b=[2 5] a=["1" "4"] →c=["3" "6"]`, table.Options{Text: []string{"a", "c"}, Ignore: id}},
		"unknown":     {file, `!no column "z", which --target names; its columns are Patient ID, a, b, c`, table.Options{Target: "z"}},
		"twins":       {file: "a,a,y\n1,2,3\n", want: "!columns 1 and 2 are both named a"},
		"row names":   {file: ",a,y\n0,1,2\n1,3,4\n", want: "a=[1 3] →y=[2 4]"},
		"no weight":   {"a,w,y\n1,,2\n3,1,4\n", "!line 2, column w: the cell is empty", table.Options{Weight: "w"}},
		"bad weight":  {"a,w,y\n1,-1,2\n", "!line 2: the weight is -1", table.Options{Weight: "w"}},
		"LIBSVM":      {"1 1:2\n", "!is LIBSVM text", table.Options{Target: "y"}},
		"bad option":  {file, "!--decimal is", dialect(table.Dialect{Decimal: "dot"})},
		"empty":       {file: "", want: "!has no rows"},
		"header only": {file: "a,y\n", want: "!has no rows"},
	})
}

func TestRowsWithoutATargetAreCountedAndLeftOut(t *testing.T) {
	var notices []string
	ctx := job.WithNotices(t.Context(), func(message string) { notices = append(notices, message) })
	file := "id,day,who,w,y\na,1970-01-02,p,1,x\nb,1970-01-03,q,2,NA\nc,1970-01-04,r,3,z\n"
	got, err := read(ctx, file, table.Options{Keep: []string{"id"}, Time: "day", Group: "who", Weight: "w"})
	if text := describe(got, err); text != `day:date=[1 3] →y=["x" "z"] +id=["a" "c"]` {
		t.Fatal(text)
	}
	if text := fmt.Sprint(got.Times, got.Groups, got.Weights, got.Lines); text != "[1 3] [p r] [1 3] [2 4]" {
		t.Error(text)
	}
	if len(notices) != 1 || !strings.Contains(notices[0], "1 of 3 rows") || !strings.Contains(notices[0], "line 3") {
		t.Errorf("notices: %q", notices)
	}
}

func schemaOf(t *testing.T, file string, o table.Options) table.Options {
	t.Helper()
	trained, err := read(t.Context(), file, o)
	if err != nil {
		t.Fatal(err)
	}
	return table.Options{Schema: new(trained.Schema())}
}

func TestASchemaFixesNamesAndKinds(t *testing.T) {
	named := schemaOf(t, "y,code,size\n1,a,2\n2,b,3\n", table.Options{Target: "y"})
	headerless := schemaOf(t, "1,2,5\n3,4,6\n", table.Options{})
	sparse := schemaOf(t, "1 1:1 2:1\n", table.Options{})
	labelled := schemaOf(t, "x,y\n1,Spam\n2,ham\n", table.Options{})
	marked := schemaOf(t, "x,y\n1,2\n-9,3\n", dialect(table.Dialect{Missing: []string{"-9", "gone"}}))
	labelled.Classes = []string{"Spam", "ham"}
	check(t, map[string]reading{
		"reordered":       {"junk,SIZE,Code\n#REF!,5,007\n\xff,6,8\n", `size=[5 6] code=["007" "8"]`, named},
		"with target":     {"size,code,y\n5,a,1\n", `size=[5] code=["a"] →y=[1]`, named},
		"missing":         {"y,code\n1,a\n", "!has no column size, which the model needs", named},
		"word":            {"size,code\nbig,a\n", `!line 2, column size: "big" is not a number`, named},
		"all missing":     {"size,code,z\n,,1\n", `size=[NaN] code=[""]`, named},
		"no header":       {"1,a,5\n2,b,6\n", `size=[5 6] code=["a" "b"] →y=[1 2]`, named},
		"inputs alone":    {"a,5\nb,6\n", `size=[5 6] code=["a" "b"]`, named},
		"wrong width":     {"1,2,3,4\n", "!4 columns and no header, but the model needs size, code", named},
		"both headerless": {"7,8\n", "column1=[7] column2=[8]", headerless},
		"names now":       {"a,b,y\n7,8,9\n", "column1=[7] column2=[8] →y=[9]", headerless},
		"after LIBSVM":    {"a,b,y\n7,8,9\n", "1=[7] 2=[8] →y=[9]", sparse},
		"too wide":        {"1,2,3,4\n", "!has 4 columns, but the model takes 2", sparse},
		"own markers":     {"x\n-9.0\ngone\n4\n", "x=[NaN NaN 4]", marked},
		"keys' case":      {`{"size":5,"code":"a"}` + "\n" + `{"SIZE":6,"Code":"b"}`, `size=[5 6] code=["a" "b"]`, named},
		"nested input":    {`{"size":5,"code":"a"}` + "\n" + `{"size":[6],"code":"b"}`, `!line 2, column size: "[6]" is not a number`, named},
		"short array":     {"[[7,8],[9]]", "!row 2: the row has 1 cells, but the table has 2 columns", headerless},
		"list in doubt":   {"[7,8]", "!may be one row or several", marked},
		"labels":          {"x,y\n1,SPAM\n2,Ham\n", `x=[1 2] →y=["Spam" "ham"]`, labelled},
	})
}

// largeFile has quoted line breaks, so that blocks must not be cut at every line end.
func largeFile(rows int) string {
	random := rand.New(rand.NewPCG(1, 1))
	text := []byte("n,day,note,x,y\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d,2024-01-%02d,\"row \"\"%d\"\",\nof a 5\"\" nail\",%v,%d\n", i, 1+i%28, i, random.NormFloat64(), i%2)
	}
	return string(text)
}

func TestBatchesMeanWhatTheWholeFileDoes(t *testing.T) {
	const rows = 80_000
	file := largeFile(rows)
	whole, err := read(t.Context(), file, table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r, err := table.Open(t.Context(), "-", table.Options{Schema: new(whole.Schema()), Stdin: strings.NewReader(file)})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var batches []*table.Table
	for batch, err := r.Next(t.Context()); !errors.Is(err, io.EOF); batch, err = r.Next(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		batches = append(batches, batch)
	}
	row := 0
	for _, batch := range batches {
		for i := range batch.Len() {
			got := batch.Row(i)
			if got.ID != row || got.At(0) != float64(row) || got.SquaredDistance(whole.X.Row(row)) != 0 || batch.Lines[i] != 2+2*row ||
				got.Text != fmt.Sprintf("row \"%d\",\nof a 5\" nail", row) {
				t.Fatalf("%s, which should be row %d, is %v", batch.Place(i), row, got)
			}
			row++
		}
	}
	if len(batches) < 2 || row != rows {
		t.Errorf("got %d rows in %d batches", row, len(batches))
	}
	check(t, map[string]reading{"late word": {file: file + "1,2024-01-01,a,oops,1\n", want: `!line 160002, column x: "oops" is not a number`}})
}

func TestReadStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := read(ctx, "a,y\n1,2\n", table.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAMissingFileIsBadInput(t *testing.T) {
	for _, path := range []string{t.TempDir(), t.TempDir() + "/none.csv"} {
		if _, err := table.Read(t.Context(), path, table.Options{}); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range []string{
		cleanCSV, "sep=;\nT\n\na;b\n\"1,5\" ;(2)\n1.000,5;01/02/24 3:04 pm\nTotal;3\n", "1 2\n\"a b\" 4 \n", "1 1:2\n",
		`{"a":NaN,"b":[1,{"c":"x"}]}`, "[[1,2],\n[3,4]]", npyFile("<f8", false, "1, 2", []float64{1, 2}),
		`[{"a":NaN,"b":"N\"aN"}]`, parquetFile(struct{ X, Y float64 }{1, 2}),
	} {
		f.Add(file)
	}
	f.Fuzz(readsOrRefuses)
}

func readsOrRefuses(t *testing.T, file string) {
	ctx := job.WithCapacity(t.Context(), 256<<20)
	got, err := read(ctx, file, table.Options{})
	if err != nil {
		if !errors.Is(err, data.ErrInvalid) {
			t.Fatal(err)
		}
		return
	}
	if err := got.Check(); err != nil {
		t.Fatal(err)
	}
	if _, err := read(ctx, file, table.Options{Schema: new(got.Schema())}); err != nil && !errors.Is(err, data.ErrInvalid) {
		t.Fatal(err)
	}
}

func TestPythonsNaNInAnArrayOfRowsIsAMissingCell(t *testing.T) {
	check(t, map[string]reading{"NaN": {
		file: `[{"x": NaN, "y": "NaN\" \\"}, {"x": 1, "y": "Nan\\"}, {"x": NaN, "y": "no"}]`, want: `x=[NaN 1 NaN] →y=["NaN\" \\" "Nan\\" "no"]`,
	}})
}

// FuzzWorkbook changes the sheet inside a zip that stays sound.
func FuzzWorkbook(f *testing.F) {
	f.Add(`<row r="1"><c r="A1" t="inlineStr"><is><t>x</t></is></c><c r="B1" t="str"><v>y</v></c></row>` +
		`<row r="2"><c r="A2" s="0"><v>1.5</v></c><c t="b"><v>1</v></c></row><row><c t="s"><v>0</v></c><c t="e"><v>#N/A</v></c></row>`)
	empty := must(excelize.NewFile().WriteToBuffer()).Bytes()
	parts := must(zip.NewReader(bytes.NewReader(empty), int64(len(empty)))).File
	f.Fuzz(func(t *testing.T, rows string) {
		var file strings.Builder
		book := zip.NewWriter(&file)
		for _, part := range parts {
			if part.Name == "xl/worksheets/sheet1.xml" {
				must(io.WriteString(must(book.Create(part.Name)), "<worksheet><sheetData>"+rows+"</sheetData></worksheet>"))
			} else {
				do(book.Copy(part))
			}
		}
		do(book.Close())
		readsOrRefuses(t, file.String())
	})
}

func TestAKeptColumnNeverShiftsTheOthers(t *testing.T) {
	byPosition := func(keep string, ignore ...string) table.Options {
		return table.Options{Schema: &data.Schema{Width: 2}, Keep: []string{keep}, Ignore: ignore}
	}
	check(t, map[string]reading{
		"an input":   {"a,b\n1,2\n", `1=[1] 2=[2] +a=["1"]`, byPosition("a")},
		"the target": {"a,b,y\n1,2,3\n", `1=[1] 2=[2] →y=[3] +y=["3"]`, byPosition("y")},
		"an id":      {"row_id,a,b\n7,1,2\n", `1=[1] 2=[2] +row_id=["7"]`, byPosition("row_id")},
		"a word":     {"town,a,b\nUlm,1,2\n", `1=[1] 2=[2] +town=["Ulm"]`, byPosition("town")},
		"either":     {"a,b,y\n1,2,3\n", "!the kept column a may or may not be one of them", byPosition("a")},
		"an extra":   {"a,b,y\n1,2,3\n", `1=[2] 2=[3] +a=["1"]`, byPosition("a", "a")},
		"its own":    {"a,b,y\n1,2,3\n", `1=[1] 2=[2] +a=["1"]`, byPosition("a", "y")},
		"no header": {"7,1,2\n", "!the kept column column1 may", table.Options{Keep: []string{"1"},
			Schema: &data.Schema{Width: 2, Columns: []data.Column{{Name: "a"}, {Name: "b"}}, Target: "y", Header: []string{"a", "b", "y"}}}},
		"last, to fit": {"a,b,y\n1,2,3\n", "!the target may be y, which is kept, or b", table.Options{Keep: []string{"y"}}},
	})
}

func TestWhatWouldBeMisreadIsRefused(t *testing.T) {
	var days strings.Builder
	for day := range 31 {
		fmt.Fprintf(&days, "Jan-%02d,1\n", day+1)
	}
	check(t, map[string]reading{
		"thousands":     {"a\ty\n" + strings.Repeat("1\t974\n2\t1.234\n", 3), `!"1.234" may be 1.234 or 1234`, table.Options{}},
		"currencies":    {"a,y\n1,$9\n2,8\n3,€7\n", "!line 4, column y: the currency is not $", table.Options{}},
		"days or years": {"a,y\n" + days.String(), "!may be a day or a year", table.Options{}},
		"columns":       {`{"a":[0,1,2,3,4,5,6,7,8,9],"y":[0,1,2,3,4,5,6,7,8,9]}`, `!orient="records"`, table.Options{}},
	})
}
