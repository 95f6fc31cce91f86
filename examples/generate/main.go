// Generate writes the example tables into the current folder. All their rows are invented.
package main

import (
	"bytes"
	"encoding/csv"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
)

// An example is a pair of tables, NAME.train.csv and NAME.test.csv, drawn from one distribution.
type example struct {
	name        string
	header      []string
	train, test int
	// row invents row number i; those of the test table follow those of the training table.
	row func(random *rand.Rand, i int) []string
}

var examples = []example{pumps, flats, messages, digits, patients, fans, waits, levers, wells}

func main() {
	for _, e := range examples {
		random := rand.New(rand.NewPCG(1, 2))
		if err := e.write(".train.csv", random, 0, e.train); err != nil {
			log.Fatal(err)
		}
		if err := e.write(".test.csv", random, e.train, e.train+e.test); err != nil {
			log.Fatal(err)
		}
	}
}

func (e example) write(suffix string, random *rand.Rand, from, to int) error {
	records := [][]string{e.header}
	for i := from; i < to; i++ {
		records = append(records, e.row(random, i))
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return err
	}
	return os.WriteFile(e.name+suffix, text.Bytes(), 0o666)
}

func decimal(x float64, places int) string { return strconv.FormatFloat(x, 'f', places, 64) }
