package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/conductor"
)

// progressPeriod spaces the lines that say how far a rewind has come.
const progressPeriod = time.Second

func rewindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rewind [SEC]", Short: "Take the rig back by SEC of sim time, and pause", Args: cobra.MaximumNArgs(1),
		Example: "  fgtime rewind 10\n  fgtime rewind --to 95",
		Long: "Take the rig back by SEC of sim time, and pause.\n\nA new run repeats the old one flat out, with the " +
			"logged inputs. The command returns once every model is there, and exits with 1 if one has not repeated itself.",
	}
	to := cmd.Flags().String("to", "", "go back to this sim time in `SEC`, rounded up to a step")
	target := addTargetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("to") == (len(args) == 1) {
			return usagef("give either the seconds to go back, or --to SEC")
		}
		if len(args) == 0 {
			args = []string{"--to", *to}
		}
		text := conductor.Rewind + " " + strings.Join(args, " ")
		if err := conductor.Check(text); err != nil {
			return usagef("%w", err)
		}
		return target.use(cmd, func(ctx context.Context, c propclient.Client) error {
			sending, cancel := context.WithTimeoutCause(ctx, target.timeout,
				fmt.Errorf("the session took the command, but no frame has shown it in %v", target.timeout))
			defer cancel()
			receipt, err := sendCommand(sending, c, text)
			if err == nil {
				err = awaitRewind(ctx, c, receipt.Run, cmd.ErrOrStderr())
			}
			if err != nil {
				return err
			}
			return printReceipt(cmd.OutOrStdout(), receipt)
		})
	}
	return cmd
}

// awaitRewind returns once every member has replayed the run, and tells of the progress meanwhile.
func awaitRewind(ctx context.Context, c propclient.Client, run int64, progress io.Writer) error {
	const at = conductor.RewindPath + "/"
	began := time.Now()
	told := began
	return pollUntil(ctx, func() (bool, error) {
		// The run is read after what it vouches for.
		v, err := readValues(ctx, c, at+"active", at+"fault", at+"progress", at+"to-sec", at+"run",
			conductor.Root+"lost", conductor.WaitingPath)
		if err != nil {
			return false, err
		}
		active, fault, lost := v[0].Bool(), words.Printable(v[1].String()), words.Printable(v[5].String())
		switch {
		case v[4].Int() != run:
			return false, errors.New("another reset or rewind has replaced this one")
		case !active && fault != "":
			return false, fmt.Errorf("the rig is at %.3f s, but not as it was: %s", v[3].Float(), fault)
		case !active:
			return true, nil
		case time.Since(told) < progressPeriod:
		case lost != "": // By now it is no longer a loss of the old run.
			return false, fmt.Errorf("%s was lost during the rewind: rewind again, reset, or resume --without %s", lost, lost)
		default:
			told = time.Now()
			fmt.Fprintf(progress, "rewinding to %.3f s: %.0f%% after %.0f s, waiting for %s\n",
				v[3].Float(), 100*v[2].Float(), told.Sub(began).Seconds(), words.Printable(v[6].String()))
		}
		return false, nil
	})
}
