package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/props"
)

const receiptPoll = 5 * time.Millisecond

// conductCommands returns the instructor's commands.
func conductCommands() []*cobra.Command {
	resume := conductCommand("resume", "Let sim time run, now or at a set time", "resume --at +10s --until 20",
		cobra.NoArgs)
	resume.Flags().String("at", "", "start at this `TIME`: RFC 3339 on the rig's clock, or a delay such as +10s")
	resume.Flags().String("until", "", "pause at this sim time in `SEC`, rounded up to a step")
	resume.Flags().String("without", "", "go on without the lost member or model of this `NAME`")
	reset := conductCommand("reset", "Start a new run, in which the models start afresh", "reset --to 60", cobra.NoArgs)
	reset.Flags().String("to", "", "the sim time in `SEC` at which the run starts (default 0); "+
		"the models are in their initial state there, so to go back in a flight use rewind")
	return []*cobra.Command{
		conductCommand("pause", "Pause sim time, and cancel what is planned", "pause", cobra.NoArgs),
		conductCommand("step [N]", "Run N model steps while paused, or one", "step 12", cobra.MaximumNArgs(1)),
		conductCommand("speed X", "Set the speed-up", "speed 2", cobra.ExactArgs(1)),
		resume, reset, rewindCommand(),
		conductCommand("date TIME", "Set the simulated date", "date 2026-06-21T12:00:00Z", cobra.ExactArgs(1)),
		stopCommand(), waitCommand(),
	}
}

func conductCommand(use, short, example string, args cobra.PositionalArgs) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: args, Example: "  fgtime " + example,
		Long: short + ".\n\nSend it to any member of a rig. It returns once it has taken effect, " +
			"and prints the tick, run and sim time.",
	}
	target := addTargetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		words := append([]string{cmd.Name()}, args...)
		// Flags come in the order of their names, so --without is last, as a command's text needs it.
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			if flag.Name == "at" || flag.Name == "until" || flag.Name == "to" || flag.Name == "without" {
				words = append(words, "--"+flag.Name, flag.Value.String())
			}
		})
		text := strings.Join(words, " ")
		if err := conductor.Check(text); err != nil {
			return usagef("%w", err)
		}
		return target.use(cmd, func(ctx context.Context, c propclient.Client) error {
			// A planned start may be any time away.
			if !cmd.Flags().Changed("at") {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeoutCause(ctx, target.timeout,
					fmt.Errorf("the session took the command, but no frame has shown it in %v", target.timeout))
				defer cancel()
			}
			err := conduct(ctx, c, text, cmd.OutOrStdout())
			if err == nil && cmd.Flags().Changed("to") {
				fmt.Fprintln(cmd.ErrOrStderr(), "The models start afresh. To go back in a flight, use: fgtime rewind --to SEC")
			}
			return err
		})
	}
	if cmd.Name() == conductor.Resume {
		addWaitFlag(cmd, target)
	}
	return cmd
}

// conduct sends a command, and prints its receipt.
func conduct(ctx context.Context, c propclient.Client, text string, out io.Writer) error {
	receipt, err := sendCommand(ctx, c, text)
	if err != nil {
		return err
	}
	return printReceipt(out, receipt)
}

func printReceipt(out io.Writer, r conductor.Receipt) error {
	_, err := fmt.Fprintf(out, "tick %d  run %d  sim %.6f s\n", r.Tick, r.Run, r.Sim)
	return err
}

// sendCommand returns once the command has taken effect.
func sendCommand(ctx context.Context, c propclient.Client, text string) (none conductor.Receipt, _ error) {
	// A write would make the property in a server that lacks it, and nothing would happen.
	if _, err := c.Get(ctx, conductor.ReceiptsPath, 0); errors.Is(err, props.ErrNotFound) {
		return none, errors.New("that server takes no commands: it is no fgtime session")
	} else if err != nil {
		return none, err
	}
	label := strings.ToLower(rand.Text()[:10])
	if err := c.Set(ctx, props.Write{Path: conductor.CommandPath, Value: props.Of("#" + label + " " + text)}); err != nil {
		if _, refused := errors.AsType[propclient.Refusal](err); refused {
			_, reason, _ := strings.Cut(err.Error(), conductor.CommandPath+": ")
			return none, usagef("%s: %s", words.Printable(text), words.Printable(cmp.Or(reason, err.Error())))
		}
		return none, err
	}
	for {
		receipts, err := c.Get(ctx, conductor.ReceiptsPath, 0)
		if err != nil {
			return none, cmp.Or(context.Cause(ctx), err)
		}
		receipt, found := conductor.FindReceipt(receipts.Value.String(), label)
		if receipt.Cancelled {
			return none, fmt.Errorf("%s: another command cancelled it at tick %d", text, receipt.Tick)
		}
		if found {
			return receipt, nil
		}
		time.Sleep(receiptPoll)
	}
}
