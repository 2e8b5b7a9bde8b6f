package main

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// fractionalStrides is how many rates are listed for a model rate that allows any stride.
const fractionalStrides = 12

func ratesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rates [MODEL-HZ]",
		Short: "List the frame rates that a model rate allows",
		Long: "List the frame rates that a model rate allows (120 by default).\n" +
			"With --throttle-hz, say what that rate is snapped to, and which model rate would give it.",
		Example: "  fgtime rates 120\n  fgtime rates --throttle-hz 50",
		Args:    cobra.MaximumNArgs(1),
	}
	modelText := cmd.Flags().String("model-hz", "120", "the model `RATE`")
	wantedText := cmd.Flags().String("throttle-hz", "", "a wanted frame `RATE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && cmd.Flags().Changed("model-hz") {
			return usagef("give the model rate once")
		} else if len(args) > 0 {
			*modelText = args[0]
		}
		model, err := parseModelRate("the model rate", *modelText)
		if err != nil {
			return err
		}
		var advice string
		if *wantedText != "" {
			wanted, err := steadyclock.ParseRate(*wantedText)
			if err != nil {
				return usagef("--throttle-hz %.40q: %w", *wantedText, err)
			}
			advice = "\n" + adviseRate(model, wanted) + "\n"
		}
		return listRates(cmd.OutOrStdout(), model, advice)
	}
	return cmd
}

func parseModelRate(name, text string) (steadyclock.Rate, error) {
	rate, err := steadyclock.ParseRate(text)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return rate, usagef("%s %.40q: %w", name, text, err)
	}
	if !isModelRate(rate) {
		return rate, usagef("%s %.40s is not from 1 to 10000 Hz", name, strings.TrimSpace(text))
	}
	return rate, nil
}

func isModelRate(rate steadyclock.Rate) bool {
	return !rate.IsZero() && timemanager.Config{ModelRate: rate}.Validate() == nil
}

func listRates(out io.Writer, model steadyclock.Rate, footer string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "frame Hz\tsteps\tperiod ms\t")
	last, den := model.Fraction()
	if den != 1 {
		last, footer = fractionalStrides, fmt.Sprintf("and %s over any other whole number\n", model)+footer
	}
	for k := int64(1); k <= last; k++ {
		if den != 1 || last%k == 0 {
			fmt.Fprintf(table, "%s\t%d\t%.3f\t\n", hertz(throttle.Stride(k).Hz(model)), k, 1000*model.Seconds(k))
		}
	}
	fmt.Fprint(table, footer)
	return table.Flush()
}

func hertz(hz float64) string { return strconv.FormatFloat(hz, 'g', 7, 64) }

func adviseRate(model, wanted steadyclock.Rate) string {
	got := throttle.Snap(model, wanted).Hz(model)
	switch {
	case wanted.IsZero():
		return "0 turns the throttle off."
	case got == wanted.Float():
		return fmt.Sprintf("%s Hz is exact at model-hz %s.", wanted, model)
	}
	advice := fmt.Sprintf("%s Hz is snapped to %s Hz at model-hz %s.", wanted, hertz(got), model)
	// times returns k times the wanted rate, if that is a model rate that gives it.
	times := func(k int64) (steadyclock.Rate, bool) {
		num, den := wanted.Fraction()
		rate, err := steadyclock.NewRate(num*k, den)
		return rate, err == nil && isModelRate(rate) && throttle.Snap(rate, wanted) == throttle.Stride(k)
	}
	ratio := new(big.Rat).Quo(big.NewRat(model.Fraction()), big.NewRat(wanted.Fraction()))
	above := new(big.Int).Quo(ratio.Num(), ratio.Denom()).Int64() + 1
	nearest, ok := times(above)
	if !ok {
		nearest, ok = times(above - 1)
		if !ok {
			return advice + " No model rate near that gives it."
		}
	}
	advice += fmt.Sprintf(" --model-hz %s gives it exactly.", nearest)
	if k := ratio.Num(); k.IsInt64() && k.Int64() <= 10_000 {
		if both, ok := times(k.Int64()); ok && both != nearest {
			advice += fmt.Sprintf(" So does %s, which keeps every tick of %s.", both, model)
		}
	}
	return advice
}
