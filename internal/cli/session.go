package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/words"
)

// A Session lends a [Remote] the streams and the shared flags of a run of the program.
type Session struct{ app *app }

// Action makes a cobra handler of run, which gets a context with the shared flags applied.
func (s Session) Action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return s.app.action(run)
}

// Operands accepts exactly the named arguments.
func (Session) Operands(names ...string) cobra.PositionalArgs { return operands(names...) }

// Stdin returns standard input.
func (s Session) Stdin() io.Reader { return s.app.stdin }

// Log returns standard error, for one message in each write.
func (s Session) Log() io.Writer { return s.app.console }

// Serve readies the process for a long life, at whose end it bounds its own stopping.
func (s Session) Serve() {
	s.app.console.close()
	draining.Store(true)
}

// Print writes an account to standard output, as text or as JSON.
func (s Session) Print(r *account.Account) error { return s.app.print(r) }

// Relay copies to standard output what a command printed elsewhere, with no control character for a terminal to obey.
func (s Session) Relay(printed io.Reader) error {
	s.app.console.close()
	if terminalWidth(s.app.stdout) == 0 {
		_, err := io.Copy(s.app.stdout, printed)
		return err
	}
	lines := bufio.NewScanner(printed)
	for lines.Buffer(nil, 1<<30); lines.Scan(); {
		if _, err := fmt.Fprintln(s.app.stdout, words.Printable(lines.Text())); err != nil {
			return err
		}
	}
	return lines.Err()
}

// CheckOutput refuses a file that the named command cannot write or, unless forced, would not replace.
func (s Session) CheckOutput(command, path string, force bool) error {
	s.app.force = force
	return s.app.checkOrder(command, path)
}

// Save replaces a file, only if all of content can be read.
func (Session) Save(ctx context.Context, path string, content io.Reader) error {
	return writeFile(ctx, path, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}
