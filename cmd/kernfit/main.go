// Kernfit fits, applies and evaluates kernel models. Run "kernfit help" for its commands.
package main

import "github.com/kernfit/kernfit/internal/cli"

func main() { cli.Main() }
