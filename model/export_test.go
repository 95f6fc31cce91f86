package model

import "reflect"

// Registered returns the types that have a name in model files.
func Registered() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for name, t := range registry.types.Range {
		types[name.(string)] = t.(reflect.Type)
	}
	return types
}
