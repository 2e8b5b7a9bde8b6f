package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/steadyclock"
)

// A clockCheck is the outcome of check. An offset is a server's time minus this machine's.
type clockCheck struct {
	OffsetMS     *float64      `json:"offset_ms"` // null without a usable server
	OffsetSteps  float64       `json:"offset_steps"`
	ErrorBoundMS float64       `json:"error_bound_ms"`
	ModelHz      float64       `json:"model_hz"`
	Source       string        `json:"source"`
	Agreeing     int           `json:"agreeing"` // servers that back the offset
	Servers      []serverCheck `json:"servers"`

	warning string
}

type serverCheck struct {
	Name         string   `json:"name"`
	OffsetMS     *float64 `json:"offset_ms"`
	ErrorBoundMS float64  `json:"error_bound_ms"`
	RoundTripMS  float64  `json:"round_trip_ms"`
	Stratum      int      `json:"stratum"`
	Problem      string   `json:"problem,omitempty"`
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check SERVER...",
		Short: "Say how far this machine's clock is from NTP servers",
		Long: "Say how far this machine's clock is from NTP servers, in milliseconds and in model steps.\n\n" +
			"A server is HOST or HOST:PORT, and three outvote a false one. No clock is changed.",
		Example: "  fgtime check pool.ntp.org\n  fgtime check --max-offset-ms 2 10.0.0.1 10.0.0.2 10.0.0.3",
		Args:    cobra.MinimumNArgs(1),
	}
	modelText := cmd.Flags().String("model-hz", "120", "the model `RATE` whose steps to count in")
	timeout := cmd.Flags().Duration("timeout", 5*time.Second, "how long to wait for most of the servers to agree")
	most := cmd.Flags().Float64("max-offset-ms", 0, "exit with status 1 if the clock is off by more than `MS`")
	maxError := cmd.Flags().Float64("ntp-max-error-sec", ntp.UsualMaxDistance.Seconds(),
		"refuse a server that admits to an error over `SEC`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		model, err := parseModelRate("--model-hz", *modelText)
		limited := cmd.Flags().Changed("max-offset-ms")
		switch {
		case err != nil:
			return err
		case *timeout <= 0:
			return usagef("--timeout is %v, but must be above 0", *timeout)
		case limited && !(*most > 0):
			return usagef("--max-offset-ms is %v, but must be above 0", *most)
		case !(*maxError >= 0.001 && *maxError <= ntp.GreatestMaxDistance.Seconds()):
			return usagef("--ntp-max-error-sec is %v, but must be from 0.001 to 16", *maxError)
		}
		sources, err := ntp.Config{Servers: args, MaxDistance: units.FromSeconds(*maxError)}.Sources()
		if err != nil {
			return feature.BadInput(err)
		}
		check, failure := measure(cmd.Context(), sources, *timeout, model)
		if *asJSON {
			err = json.NewEncoder(cmd.OutOrStdout()).Encode(check)
		} else if failure == nil {
			err = check.print(cmd.OutOrStdout(), model)
		}
		if check.warning != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", check.warning)
		}
		switch {
		case failure != nil:
			return failure
		case limited && math.Abs(*check.OffsetMS) > *most:
			return fmt.Errorf("the clock is off by more than %v ms", *most)
		}
		return err
	}
	return cmd
}

func measure(ctx context.Context, from []ntp.Source, wait time.Duration, model steadyclock.Rate) (clockCheck, error) {
	clock := steadyclock.New(steadyclock.Config{})
	engine, stop := ntp.Start(ctx, clock)
	_, err := engine.Acquire(ctx, from, wait)
	stop()

	status, now := engine.Status(), clock.Read()
	// The wall clock is compared with UTC, which the steady clock leaves before a leap second.
	drift := now.Drift() + status.Leap.UTC(now.Steady).Sub(now.Steady)
	check := clockCheck{ModelHz: model.Float(), Source: status.Source, ErrorBoundMS: units.Millis(status.ErrorBound)}
	check.Agreeing = status.Agreeing
	if status.Minority() {
		check.warning = status.MinorityWarning()
	}
	if err == nil {
		offset := status.Offset + drift
		check.OffsetMS, check.OffsetSteps = new(units.Millis(offset)), offset.Seconds()*model.Float()
	}
	for _, s := range status.Sources {
		row := serverCheck{Name: s.Name, Stratum: s.Stratum}
		row.ErrorBoundMS, row.RoundTripMS = units.Millis(s.ErrorBound), units.Millis(s.RoundTrip)
		if s.Heard {
			row.OffsetMS = new(units.Millis(s.Offset + drift))
		} else {
			row.Problem = "no reply"
		}
		if s.Problem != nil {
			row.Problem = s.Problem.Error()
		}
		check.Servers = append(check.Servers, row)
	}
	return check, err
}

func (c clockCheck) print(out io.Writer, model steadyclock.Rate) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "server\toffset ms\tbound ms\tround trip ms\tstratum\tuse")
	for _, s := range c.Servers {
		figures, use := "-\t-\t-\t-", s.Problem
		if s.OffsetMS != nil {
			figures = fmt.Sprintf("%+.3f\t%.3f\t%.3f\t%d", *s.OffsetMS, s.ErrorBoundMS, s.RoundTripMS, s.Stratum)
		}
		if s.Name == c.Source {
			use = "chosen"
		} else if use == "" {
			use = "agrees"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.Name, figures, use)
	}
	way := "behind"
	if *c.OffsetMS < 0 {
		way = "ahead"
	}
	fmt.Fprintf(table, "\nThis machine is %.3f ms %s, give or take %.3f ms: %.2f steps at %v Hz.\n",
		math.Abs(*c.OffsetMS), way, c.ErrorBoundMS, math.Abs(c.OffsetSteps), model)
	return table.Flush()
}
