package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/tools/doctor/bench"
	"github.com/fgtime/fgtime/throttle"
)

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Compare the wait modes with time.Ticker and plain clock_nanosleep",
		Long: "Compare the wait modes with time.Ticker and with a plain absolute clock_nanosleep, " +
			"FlightGear's way,\nin interleaved rounds. Ctrl-C prints what it has so far.",
		Args: cobra.NoArgs,
	}
	rateText := cmd.Flags().String("hz", "120", "the `RATE` of wake-ups")
	rounds := cmd.Flags().Int("rounds", 5, "`N` rounds for each way of waiting")
	round := cmd.Flags().Duration("round", time.Second, "how long a round lasts")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		rate, err := parseModelRate("--hz", *rateText)
		if err != nil {
			return err
		}
		if *rounds < 1 || *round <= 0 || *round > time.Hour {
			return usagef("--rounds must be at least 1, and --round above 0 and at most 1h")
		}
		ways, err := bench.Ways(rate, throttle.Eco, throttle.Balanced, throttle.Spin)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "measuring at %s Hz for about %.0f s\n",
			rate, round.Seconds()*float64(*rounds)*float64(len(ways)))
		results := bench.Compare(cmd.Context(), ways, *rounds, max(1, int(round.Seconds()*rate.Float())))
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(results)
		}
		return printLateness(cmd.OutOrStdout(), results)
	}
	return cmd
}

func printLateness(out io.Writer, results []bench.Result) error {
	base := results[max(0, slices.IndexFunc(results, func(r bench.Result) bool { return r.Name == bench.Nanosleep }))]
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "lateness in µs\tp50\tp90\tp99\tmax\t% over 50\tCPU %\tp50 ratio\tp90 ratio\tp99 ratio\t")
	ratio := func(x, base float64) float64 { return x / max(base, 0.001) }
	for _, r := range results {
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.1f\t%.0f\t%.1f\t%.1f\t%.4f\t%.4f\t%.4f\t\n",
			r.Name, r.P50, r.P90, r.P99, r.Max, r.Over50, r.CPU, ratio(r.P50, base.P50),
			ratio(r.P90, base.P90), ratio(r.P99, base.P99))
	}
	fmt.Fprintf(table, "Ratios are to %s, over %d wake-ups each.\n", base.Name, base.Wakes)
	return table.Flush()
}
