package serve

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/rawjson"
)

// mostDimensions bounds a shape, and so the nesting of data. Images have four.
const mostDimensions = 8

var datatypes = strings.Fields("FP64 FP32 BYTES BOOL INT64 INT32 INT16 INT8 UINT64 UINT32 UINT16 UINT8 FP16 BF16")

// An inference is a request of the Open Inference Protocol.
type inference struct {
	id      string
	inputs  []tensor
	outputs []string
}

// A tensor has the JSON of its elements, in row-major order. The model's columns say what they mean, whatever the datatype.
type tensor struct {
	name     string
	shape    []int
	elements []string
}

func parseInference(body string) (r inference, err error) {
	if body, err = rawjson.Check(strings.TrimSpace(body)); err != nil {
		return r, data.Invalid("%s is not valid JSON: %w", source, err)
	}
	for key, value := range rawjson.Members(body) {
		switch key {
		case "id":
			if r.id = rawjson.String(value); value[0] != '"' && value != "null" {
				return r, data.Invalid("the id must be a string")
			}
		case "outputs":
			for _, output := range rawjson.Members(value) {
				r.outputs = append(r.outputs, nameOf(output))
			}
		case "inputs":
			if r.inputs, err = parseTensors(value); err != nil {
				return r, err
			}
		}
	}
	if len(r.inputs) == 0 {
		return r, data.Invalid(`%s has no "inputs", a list of tensors with name, shape, datatype and data; plain rows go to /predict`, source)
	}
	return r, nil
}

func nameOf(object string) string {
	for key, value := range rawjson.Members(object) {
		if key == "name" {
			return rawjson.String(value)
		}
	}
	return ""
}

func parseTensors(list string) (tensors []tensor, _ error) {
	for _, object := range rawjson.Members(list) {
		t, err := parseTensor(object)
		if err != nil {
			return nil, data.Invalid("input %d, %.80q: %w", len(tensors)+1, t.name, err)
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

func parseTensor(object string) (t tensor, err error) {
	var shape, datatype, elements string
	for key, value := range rawjson.Members(object) {
		switch key {
		case "name":
			t.name = rawjson.String(value)
		case "shape":
			shape = value
		case "datatype":
			datatype = rawjson.String(value)
		case "data":
			elements = value
		}
	}
	switch {
	case t.name == "" || !strings.HasPrefix(shape, "[") || !strings.HasPrefix(elements, "["):
		return t, errors.New("a tensor needs a name, and the lists shape and data")
	case !slices.Contains(datatypes, datatype):
		return t, fmt.Errorf("the datatype %.20q is none of %s", datatype, strings.Join(datatypes, ", "))
	}
	size := 1.0 // exact wherever it can equal a length
	for _, value := range rawjson.Members(shape) {
		length, err := strconv.ParseUint(value, 10, 31)
		if err != nil || len(t.shape) == mostDimensions {
			return t, fmt.Errorf("the shape %.40s must be up to %d whole numbers, none negative", shape, mostDimensions)
		}
		t.shape, size = append(t.shape, int(length)), size*float64(length)
	}
	t.elements = make([]string, 0, int(math.Min(size, float64(len(elements)/2))))
	if err := t.flatten(elements, 0); err != nil {
		return t, err
	}
	if float64(len(t.elements)) != size {
		return t, fmt.Errorf("the shape %v takes %.0f values, but the data has %d", t.shape, size, len(t.elements))
	}
	return t, nil
}

// flatten appends the elements of a list. Nested lists must follow the shape, or cells would slip into other columns.
func (t *tensor) flatten(list string, depth int) error {
	values, lists := 0, 0
	for _, value := range rawjson.Members(list) {
		switch {
		case !rawjson.IsNested(value):
			values, t.elements = values+1, append(t.elements, value)
		case value[0] != '[' || depth+1 >= len(t.shape):
			return fmt.Errorf("the data holds %.40s, where the shape %v calls for a value", value, t.shape)
		default:
			lists++
			if err := t.flatten(value, depth+1); err != nil && depth == 0 {
				return fmt.Errorf("row %d: %w", values+lists, err)
			} else if err != nil {
				return err
			}
		}
	}
	if flat := depth == 0 && lists == 0; !flat && (values > 0 && lists > 0 || values+lists != t.shape[depth]) {
		return fmt.Errorf("a list of %d does not fit the shape %v", values+lists, t.shape)
	}
	return nil
}
