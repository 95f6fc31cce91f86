package account_test

import (
	"fmt"

	"github.com/kernfit/kernfit/internal/account"
)

func Example() {
	r := account.New()
	r.Fact("target", "Target", "rent")
	r.Block("Errors", "lr").Add("RMSE", "41.5")
	fmt.Printf("%v%v", r, r.Keys)
	// Output:
	// Target  rent
	//
	// Errors
	//   RMSE  41.5
	// map[target:rent]
}
