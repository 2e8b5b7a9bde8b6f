package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/props"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [ADDR]",
		Short: "Show a running session's clock and the members of its group",
		Long: "Show a running session's clock and the members of its group.\n\n" +
			"ADDR is its --http or --telnet address; http:// or telnet:// says which, or else both are tried.",
		Example: "  fgtime status 8080\n  fgtime status --telnet 10.0.0.2:5401 --json",
		Args:    cobra.MaximumNArgs(1),
	}
	target := addTargetFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		tries := []targetFlags{*target}
		if len(args) > 0 {
			if target.telnet != "" || target.http != "" {
				return usagef("give the address once")
			}
			tries = []targetFlags{{telnet: args[0], timeout: target.timeout}, {http: args[0], timeout: target.timeout}}
			if strings.HasPrefix(args[0], "telnet://") {
				tries = tries[:1]
			} else if strings.Contains(args[0], "://") {
				tries = tries[1:]
			}
		}
		var errs []error
		for _, try := range tries {
			s, err := readSyncStatus(cmd, try)
			switch {
			case err == nil && *asJSON:
				return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]any{"sync": statusObject(s.sync), "group": statusObject(s.group)})
			case err == nil:
				return s.print(cmd.OutOrStdout())
			case errors.Is(err, feature.ErrInput):
				return err
			}
			errs = append(errs, err)
		}
		return errors.Join(errs...)
	}
	return cmd
}

type syncStatus struct{ sync, group propclient.Node }

func readSyncStatus(cmd *cobra.Command, target targetFlags) (s syncStatus, err error) {
	c, err := target.dial(cmd)
	if err != nil {
		return s, err
	}
	defer c.Close()
	if s.sync, err = c.Get(cmd.Context(), wiring.SyncPath, propclient.All); errors.Is(err, props.ErrNotFound) {
		return s, fmt.Errorf("that is no fgtime session: %w", err)
	} else if err != nil {
		return s, err
	}
	s.group, err = c.Get(cmd.Context(), wiring.GroupPath, propclient.All)
	return s, err
}

func statusName(n propclient.Node) string {
	name, _, _ := strings.Cut(path.Base(n.Path), "[")
	return name
}

// statusObject spells names as frame records do, and makes an array of whatever repeats.
func statusObject(n propclient.Node) map[string]any {
	object := map[string]any{}
	for _, child := range n.Children {
		name := strings.ReplaceAll(statusName(child), "-", "_")
		list, _ := object[name].([]any)
		switch {
		case child.Branch:
			object[name] = append(list, statusObject(child))
		case name == "ntp" || name == "join":
			object[name] = append(list, propclient.JSON(child.Value))
		default:
			object[name] = propclient.JSON(child.Value)
		}
	}
	return object
}

func statusText(n propclient.Node, name string) string { return printable(n.Find(name).Value.String()) }

func (s syncStatus) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	number := func(n propclient.Node, name string) float64 { return n.Find(name).Value.Float() }
	state := statusText(s.sync, "state")
	fmt.Fprintf(w, "clock\t%s\n", state)
	if state != "free" && state != "acquiring" {
		fmt.Fprintf(w, "source\t%s\noffset\t%+.3f ms\nerror bound\t%.3f ms\nfrequency\t%+.2f ppm\nround trip\t%.3f ms\n",
			cmp.Or(statusText(s.sync, "source"), "none"), number(s.sync, "offset-ms"), number(s.sync, "error-bound-ms"),
			number(s.sync, "frequency-ppm"), number(s.sync, "round-trip-ms"))
	}
	for _, server := range s.sync.Children {
		if problem := statusText(server, "problem"); problem != "" {
			fmt.Fprintf(w, "not used\t%s: %s\n", statusText(server, "name"), problem)
		}
	}
	if s.group.Find("converging").Value.Bool() {
		fmt.Fprintf(w, "sim time\tconverging, %.0f steps behind\n", number(s.group, "behind-steps"))
	}
	header := "\nmember\taddress\trole\tstate\toffset ms\tbound ms\tlate p50 µs\tlate p99 µs\n"
	for _, m := range s.group.Children {
		if statusName(m) != "member" {
			continue
		}
		role := "follower"
		if m.Find("reference").Value.Bool() {
			role = "reference"
		}
		if m.Find("self").Value.Bool() {
			role += ", self"
		}
		fmt.Fprintf(w, "%s%s\t%s\t%s\t%s\t%+.3f\t%.3f\t%.0f\t%.0f\n", header, statusText(m, "name"), statusText(m, "address"), role,
			statusText(m, "state"), number(m, "offset-ms"), number(m, "error-bound-ms"), number(m, "late-p50-us"), number(m, "late-p99-us"))
		header = ""
	}
	return w.Flush()
}
