package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/online"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/stream"
	"github.com/kernfit/kernfit/table"
)

type streamFlags struct {
	spec, state string
	falseAlarm  float64
	warmup      int
	saveEvery   time.Duration
	read        table.Options
}

func (a *app) streamCommand() *cobra.Command {
	var f streamFlags
	command := &cobra.Command{
		Use:   "stream [DATA]",
		Short: "Answer rows as they arrive, and learn from each",
		Long: `Stream reads CSV, JSON Lines or LIBSVM text from standard input, or from DATA, and writes a row for each at once.
It answers a row before it learns from it. A bad row gets a message in the column error, and the stream goes on.
Without --model it is an alarm, which flags rows that are unlike the recent ones.`,
		Example: `  tail -n +1 -f readings.csv | kernfit stream --keep time --state fan.kf
  kernfit stream readings.csv --false-alarm 0.001
  kernfit stream -m 'norma(loss=squared, budget=1000)' --target load < meters.csv`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFiles(1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.stream(ctx, append(args, standardStream)[0], f)
		}),
	}
	flags := command.Flags()
	flags.StringVarP(&f.spec, "model", "m", "", "the `SPEC` of a model that learns row by row: alarm, norma or perceptron")
	flags.Float64Var(&f.falseAlarm, "false-alarm", 0, "without --model, the `SHARE` of normal rows to flag (default 0.01)")
	flags.StringVar(&f.state, "state", "", "go on from `FILE` if it exists, and keep what is learned there")
	flags.DurationVar(&f.saveEvery, "save-every", 10*time.Second, "save the state at this `INTERVAL`, as well as on stopping")
	flags.IntVar(&f.warmup, "warmup", 0, "learn the encoding and the defaults from `N` rows (default 1000; 100 for alarm)")
	flags.StringVar(&f.read.Target, "target", "", "the `COL` to predict (default: the last)")
	flags.StringSliceVar(&f.read.Ignore, "ignore", nil, "`COLS` that are not inputs")
	flags.StringSliceVar(&f.read.Keep, "keep", nil, "copy these `COLS` to the output, and do not use them as inputs")
	flags.StringSliceVar(&f.read.Text, "text", nil, "`COLS` to read as categories, though they hold numbers")
	flags.StringVar(&f.read.Weight, "weight", "", "the `COL` that says how much each row counts")
	command.MarkFlagsMutuallyExclusive("model", "false-alarm")
	command.PreRunE = func(*cobra.Command, []string) error { return f.check(flags.Changed) }
	completeFlag(command, "model", completeSpec)
	completeColumns(command, "target", "ignore", "keep", "text", "weight")
	completeWords(command, "false-alarm", "0.01", "0.001")
	completeWords(command, "save-every", "1s", "10s", "1m")
	completeWords(command, "warmup")
	addDialectFlags(command, &f.read.Dialect)
	return command
}

func (f *streamFlags) check(given func(flag string) bool) error {
	switch {
	case given("false-alarm") && f.falseAlarm == 0:
		return data.Invalid("--false-alarm 0: no alarm can promise none; give a share such as 0.001")
	case f.saveEvery <= 0:
		return data.Invalid("--save-every %v: give a time above 0, such as 30s", f.saveEvery)
	case f.state == standardStream:
		return data.Invalid("the state cannot go to standard output; give --state the name of a file")
	}
	return nil
}

func (a *app) stream(ctx context.Context, path string, f streamFlags) error {
	if err := a.checkPaths(f.state, path); err != nil {
		return err
	}
	if f.state != "" {
		signal.Ignore(syscall.SIGPIPE) // a closed output then ends the stream with an error, after which the state is saved
	}
	s, err := a.openStream(ctx, f)
	if err != nil {
		return err
	}
	a.console.close() // a bar would mix with the rows
	collectAsUsual()
	state := s.State()
	r := &relay{app: a, stream: s, task: state.Settings.Task(), path: f.state, terminal: terminalWidth(a.stdout) > 0}
	f.read.Stdin, f.read.Schema, f.read.Classes = a.stdin, state.Input, state.Summary().Classes
	f.read.NoTarget = !r.task.Supervised() && f.read.Target == ""
	f.read.Classify = r.task == model.Classification && !state.Fitted
	err = r.run(ctx, arrivals(ctx, path, f.read), f.saveEvery)
	if err = errors.Join(cmp.Or(err, s.Err()), r.save()); err != nil {
		return err
	}
	if r.bad > 0 && r.bad == r.rows {
		return fmt.Errorf("no row could be used: %w", r.firstError)
	}
	if r.bad > 0 {
		job.Notice(ctx, "%d of %s could not be used; the column error says why", r.bad, words.Count(r.rows, "row"))
	}
	if s.Warming() && !r.task.Supervised() {
		job.Notice(ctx, "no row was judged: the warm-up takes %s", words.Count(state.Warmup, "row"))
	}
	return nil
}

// openStream resumes from the state file, where there is one.
func (a *app) openStream(ctx context.Context, f streamFlags) (*stream.Stream, error) {
	var asked model.Estimator = pipeline.Pipeline{Estimator: online.Alarm{FalseAlarm: f.falseAlarm}}
	if f.spec != "" {
		var err error
		if asked, err = spec.ParseSeeded(f.spec, a.seed); err != nil {
			return nil, err
		}
	}
	if f.state == "" {
		return stream.New(asked, f.warmup)
	}
	saved, err := a.load(ctx, f.state)
	if errors.Is(err, fs.ErrNotExist) {
		return stream.New(asked, f.warmup)
	} else if err != nil {
		return nil, err
	}
	s, err := stream.Resume(saved)
	if err != nil {
		return nil, data.Invalid("%s cannot be the state: %w", f.state, err)
	}
	given, complete, wanted := spec.Format(s.State().Settings), spec.Format(saved.Estimator()), spec.Format(asked)
	if (f.spec != "" || f.falseAlarm != 0) && wanted != given && wanted != complete {
		return nil, data.Invalid("%s holds the state of %s, and not of %s; ask for no model to go on with it, or name another file", f.state, given, wanted)
	}
	return s, nil
}
