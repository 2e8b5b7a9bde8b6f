// Command fgtime keeps simulators on one time grid.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/cosim/launch"
	"github.com/fgtime/fgtime/internal/feature"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	// A panic would exit with 2, which means bad usage here. This makes it end by SIGABRT.
	debug.SetTraceback("crash")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean end; a second one kills.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute runs a command line and returns the exit status.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "fgtime",
		Short: "fgtime runs a rig of simulators on one clock and one sim time",
		Example: `  fgtime init myrig          # once; edit myrig/rig.yaml, and copy the folder to every machine
  fgtime up myrig/rig.yaml   # on each machine
  fgtime status
  fgtime pause
  fgtime resume --at +10s --until 60
  fgtime stop`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	addLogFlags(root)
	addCommands(root, "Running a rig:", initCommand(), upCommand(), runCommand(), statusCommand(), keygenCommand())
	addCommands(root, "Conducting it:", conductCommands()...)
	addCommands(root, "Inspecting:",
		getCommand(), setCommand(), lsCommand(), watchCommand(), reportCommand())
	addCommands(root, "Setting up:",
		configCommand(), propsCommand(), ratesCommand(), protocolCommand(), fmuCommand())
	addCommands(root, "Measuring this machine:", doctorCommand(), benchCommand(), checkCommand())
	addCommands(root, "Game loops:", simulateCommand(), lockstepCommand(), demoCommand())
	root.AddCommand(versionCommand())
	// Whatever cobra refuses before a command runs is bad usage.
	ran := false
	noteRuns(root, &ran)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !ran:
		fmt.Fprintf(stderr, "fgtime: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitUsage
	}
	fmt.Fprintf(stderr, "%s%v\n", errorPrefix, err)
	if failed, ok := errors.AsType[rigError](err); ok {
		return failed.code
	}
	if failed, ok := errors.AsType[launch.ExitError](err); ok {
		return failed.Code
	}
	if errors.Is(err, feature.ErrInput) {
		return exitUsage
	}
	return exitFailure
}

func addCommands(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading})
	for _, cmd := range commands {
		cmd.GroupID = heading
		root.AddCommand(cmd)
	}
}

func noteRuns(cmd *cobra.Command, ran *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*ran = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		noteRuns(sub, ran)
	}
}

// usagef returns an error with exit status 2.
func usagef(format string, args ...any) error { return feature.BadInput(fmt.Errorf(format, args...)) }
