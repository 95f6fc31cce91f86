package words_test

import (
	"fmt"

	"github.com/kernfit/kernfit/internal/words"
)

func Example() {
	fmt.Println(words.Percent(0.9996), "of", words.Count(25000, "row"))
	// Output: 99.96% of 25,000 rows
}
