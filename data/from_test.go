package data_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
)

func ExampleFromStructs() {
	type patient struct {
		ID      string `kernfit:"-"`
		Age     int    `kernfit:"age"`
		Glucose *float64
		Ward    string
		Sick    bool
	}
	d, err := data.FromStructs([]patient{{"a", 50, new(148.0), "north", true}, {"b", 31, nil, "south", false}}, "Sick")
	if err != nil {
		panic(err)
	}
	fmt.Println(d.ColumnName(0), d.X.Row(1).Values, d.Text, d.Target.Labels)
	// Output: age [31 NaN] [{Ward [north south]}] [true false]
}

func TestFromMatrixCopiesAnyGonumMatrix(t *testing.T) {
	m := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	d := data.FromMatrix(m.T())
	m.Set(1, 2, 0)
	if d.Len() != 3 || !slices.Equal(d.X.Row(2).Values, []float64{3, 6}) {
		t.Errorf("got %d rows, the last %v", d.Len(), d.X.Row(2).Values)
	}
}

func describeRecords(d *data.Set, err error) string {
	if err != nil {
		return err.Error()
	}
	_, _, values := d.X.Arrays()
	return fmt.Sprint(d.Columns, values, d.Text, d.Target)
}

func TestStructsAndMapsGiveTheSameSet(t *testing.T) {
	type Visit struct{ Day time.Time }
	type Secret struct{ Key int }
	type record struct {
		*Visit
		Secret `kernfit:"-"`
		Dose   sql.NullInt64
		Smoker bool
		Ward   *string
		Y      float32
	}
	day := time.Date(1970, 1, 3, 12, 0, 0, 0, time.UTC)
	const want = "[{Day date} {Dose } {Smoker indicator}] [2.5 7 1 NaN NaN 0] [{Ward [a ]}] &{Y [1 2]  [] []}"
	structs := []*record{{Visit: &Visit{day}, Dose: sql.NullInt64{Int64: 7, Valid: true}, Smoker: true, Ward: new("a"), Y: 1}, {Y: 2}}
	maps := []map[string]any{{"Day": day, "Dose": json.Number("7"), "Smoker": true, "Ward": "a", "Y": 1}, {"Dose": nil, "Smoker": false, "Y": 2.0}}
	for _, got := range []string{describeRecords(data.FromStructs(structs, "Y")), describeRecords(data.FromMaps(maps, "Y"))} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestUnusableRecordsAreRefusedByName(t *testing.T) {
	failure := func(_ *data.Set, err error) error { return err }
	for want, err := range map[string]error{
		"row 2, column a":   failure(data.FromMaps([]map[string]any{{"a": 1}, {"a": "x"}}, "")),
		"no column y":       failure(data.FromMaps([]map[string]float64{{"a": 1}}, "y")),
		"column A: a []int": failure(data.FromStructs([]struct{ A []int }{{}}, "")),
		"not structs":       failure(data.FromStructs([]int{1}, "")),
	} {
		if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGoValuesMeetAModelsColumnsAsAFileDoes(t *testing.T) {
	schema := data.Schema{Width: 1, Columns: []data.Column{{Name: "speed_rpm"}}, Text: []string{"seal type"}}
	for want, seal := range map[string]any{"": nil, "3": 3, "lip": "lip"} {
		d, _ := data.FromMaps([]map[string]any{{"Extra": 1, "SpeedRPM": 900, "SealType": seal}}, "")
		got, err := schema.Align(d)
		if err != nil || !slices.Equal(got.X.Row(0).Values, []float64{900}) || got.Text[0].Values[0] != want || d.ColumnName(0) != "Extra" {
			t.Errorf("the seal %v gives %v, %v", seal, got, err)
		}
	}
	twice, _ := data.FromMaps([]map[string]any{{"SpeedRPM": 900, "speed rpm": 800, "seal type": "lip"}}, "")
	if _, err := schema.Align(twice); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("two columns that could be speed_rpm give %v", err)
	}
}

func TestLongWholeNumbersStayApartAsClasses(t *testing.T) {
	d, err := data.FromMaps([]map[string]int64{{"y": 1<<60 + 1}, {"y": 1 << 60}, {"y": 7}}, "y")
	if want := []string{"1152921504606846977", "1152921504606846976", "7"}; err != nil || !slices.Equal(d.Target.Labels, want) {
		t.Errorf("got %v and %v", d.Target, err)
	}
}

func TestMapsThatDoNotSuitAModelAreRefusedByTheCause(t *testing.T) {
	d, _ := data.FromMaps([]map[string]any{{"b": 1, "a": 2, "when": "2024-01-01"}}, "")
	for want, schema := range map[string]data.Schema{
		"maps have no order":     {Width: 2},
		"column when holds text": {Width: 1, Columns: []data.Column{{Name: "when", Kind: data.Date}}},
	} {
		if _, err := schema.Align(d); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
