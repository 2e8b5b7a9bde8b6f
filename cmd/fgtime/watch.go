package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/propclient"
)

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch PATH...",
		Short: "Print changes of properties in a running session or FlightGear",
		Long: "Print the values at and below each PATH as PATH=VALUE, and then each change, until Ctrl-C.\n\n" +
			"What FlightGear cannot push is read 20 times a second.",
		Example: "  fgtime watch --telnet 5401 /sim/freeze\n" +
			"  fgtime watch --http 8080 --every 1s --json /sim/time/grid/late-p99-us",
		Args: cobra.MinimumNArgs(1),
	}
	target := addTargetFlags(cmd)
	every := cmd.Flags().Duration("every", 0, "read this often, such as 1s, instead of taking every change")
	count := cmd.Flags().Int("count", 0, "stop after `N` values")
	asJSON := cmd.Flags().Bool("json", false, "print JSON lines with path, value, type and the time of arrival")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if cmd.Flags().Changed("every") && *every < time.Millisecond {
			return usagef("--every is %v, but must be at least 1ms", *every)
		}
		if cmd.Flags().Changed("count") && *count < 1 {
			return usagef("--count is %d, but must be at least 1", *count)
		}
		printer := &changePrinter{out: cmd.OutOrStdout(), log: cmd.ErrOrStderr(), asJSON: *asJSON, left: *count}
		err := target.use(cmd, func(ctx context.Context, c propclient.Client) error {
			if *every > 0 {
				return propclient.Poll(ctx, c, paths, *every, printer.print)
			}
			return c.Watch(ctx, paths, printer.print)
		})
		if errors.Is(err, errWatched) || errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}
	return cmd
}

var errWatched = errors.New("enough values were printed")

type changePrinter struct {
	out, log io.Writer
	asJSON   bool
	left     int // values still to print; starting at 0 means no limit
}

func (p *changePrinter) print(c propclient.Change) (err error) {
	switch {
	case c.Missed > 0:
		fmt.Fprintf(p.log, "fgtime: missed %d changes by falling behind\n", c.Missed)
		if p.asJSON {
			_, err = fmt.Fprintf(p.out, "{\"missed\":%d}\n", c.Missed)
		}
		return err
	case p.asJSON:
		err = json.NewEncoder(p.out).Encode(struct {
			Path  string    `json:"path"`
			Value any       `json:"value"`
			Type  string    `json:"type"`
			Time  time.Time `json:"time"`
		}{c.Path, propclient.JSON(c.Value), c.Value.Type().String(), time.Now().UTC()})
	default:
		_, err = io.WriteString(p.out, assignmentLine(c.Path, c.Value))
	}
	p.left--
	if p.left == 0 && err == nil {
		return errWatched
	}
	return err
}
