package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
)

const (
	// barDelay keeps the bar from flashing up in a command that feels instant.
	barDelay   = 400 * time.Millisecond
	barRefresh = 100 * time.Millisecond
	barCells   = 24
)

// A console is standard error: notices, errors and, on a terminal, a progress bar below them.
type console struct {
	out io.Writer

	mutex   sync.Mutex
	notices []string
	noticed map[string]bool
	stage   string
	done    float64     // the share of the stage
	ticker  *time.Timer // nil while there is no bar to draw
	drawn   bool
}

func newConsole(out io.Writer) *console {
	return &console{out: out, notices: []string{}, noticed: map[string]bool{}}
}

// terminalWidth returns the number of columns of a stream, or 0 if it is no terminal.
func terminalWidth(stream any) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// attach returns a context whose notices and progress come to the console.
func (c *console) attach(ctx context.Context, quiet bool) context.Context {
	ctx = job.WithNotices(ctx, func(message string) {
		if c.record(message) && !quiet {
			c.say("note: " + message)
		}
	})
	if quiet || terminalWidth(c.out) == 0 || os.Getenv("TERM") == "dumb" {
		return ctx
	}
	began := time.Now()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.ticker = time.AfterFunc(barDelay, func() { c.draw(time.Since(began)) })
	return job.WithProgress(ctx, func(stage string, done float64) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.stage, c.done = stage, done
	})
}

// record reports whether the notice is new.
func (c *console) record(notice string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.noticed[notice] {
		return false
	}
	c.noticed[notice], c.notices = true, append(c.notices, notice)
	return true
}

// say prints a message, which may quote users' text and have several lines.
func (c *console) say(message string) {
	lines := strings.Split(strings.ReplaceAll(message, "\t", " "), "\n")
	for k, line := range lines {
		lines[k] = words.Printable(line)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.write("kernfit: " + strings.Join(lines, "\n") + "\n")
}

// Write says each message of a [log.Logger].
func (c *console) Write(message []byte) (int, error) {
	c.say(strings.TrimSuffix(string(message), "\n"))
	return len(message), nil
}

func (c *console) draw(elapsed time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.ticker == nil {
		return
	}
	if c.stage != "" {
		c.write(words.Clip(progressLine(c.stage, c.done, elapsed), terminalWidth(c.out)-1))
		c.drawn = true
	}
	c.ticker.Reset(barRefresh)
}

func progressLine(stage string, done float64, elapsed time.Duration) string {
	bar := ""
	if done >= 0 {
		done = min(done, 1)
		full := int(done * barCells)
		bar = fmt.Sprintf("%s%s %3d%%  ", strings.Repeat("█", full), strings.Repeat("░", barCells-full), int(100*done))
	}
	return fmt.Sprintf("%s%s  %v", bar, words.Printable(stage), elapsed.Truncate(time.Second))
}

// close removes the bar for good. It comes before any result is printed.
func (c *console) close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.ticker != nil {
		c.ticker.Stop()
		c.ticker = nil
		c.write("")
	}
}

// write replaces the bar with text. The caller holds the mutex.
func (c *console) write(text string) {
	if c.drawn {
		// Spaces, since Windows' older console would print the escape sequence that erases a line.
		text, c.drawn = "\r"+strings.Repeat(" ", max(0, terminalWidth(c.out)-1))+"\r"+text, false
	}
	_, _ = io.WriteString(c.out, text) // there is nowhere left to report a failure
}
