package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/props"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [ADDR]",
		Short: "Show how a running session and its rig are doing",
		Long: "Show a rig's verdict, sim time and members, as any one member sees them.\n\n" +
			"ADDR is its --http or --telnet address; http:// or telnet:// says which, or else both are tried.\n" +
			"Without one, it asks your own session on this machine.",
		Example: "  fgtime status\n  fgtime status 8080\n  fgtime status --telnet 10.0.0.2:5401 --check",
		Args:    cobra.MaximumNArgs(1),
	}
	target := addTargetFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	check := cmd.Flags().Bool("check", false, "exit with 1 unless every member is on-grid")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		tries := []targetFlags{*target}
		if len(args) > 0 {
			if target.telnet != "" || target.http != "" || target.session != "" {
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
			s, err := readStatus(cmd, try)
			if err == nil {
				return s.report(cmd.OutOrStdout(), *asJSON, *check)
			}
			if errors.Is(err, feature.ErrInput) {
				return err
			}
			errs = append(errs, err)
		}
		return errors.Join(errs...)
	}
	return cmd
}

// A rigStatus is a copy of a session's /sim/time, and its speed-up.
type rigStatus struct {
	time  propclient.Node
	speed float64
	// flatOut says that the models set the speed, which is then a measured one.
	flatOut bool
}

func readStatus(cmd *cobra.Command, target targetFlags) (s rigStatus, err error) {
	c, err := target.dial(cmd)
	if err != nil {
		return s, err
	}
	defer c.Close()
	if _, err = c.Get(cmd.Context(), wiring.SyncPath, 0); errors.Is(err, props.ErrNotFound) {
		return s, fmt.Errorf("that is no fgtime session: %w", err)
	} else if err != nil {
		return s, err
	}
	if s.time, err = c.Get(cmd.Context(), "/sim/time", propclient.All); err != nil {
		return s, err
	}
	if measured := s.time.Find("control/flat-out-speed").Value; measured.Type() != props.None && measured.Float() >= 0 {
		s.speed, s.flatOut = measured.Float(), true
		return s, nil
	}
	speed, err := c.Get(cmd.Context(), clockprops.SpeedUp, 0)
	s.speed = speed.Value.Float()
	return s, err
}

func (s rigStatus) report(out io.Writer, asJSON, check bool) (err error) {
	verdict := s.verdict()
	if asJSON {
		err = json.NewEncoder(out).Encode(s.object(verdict))
	} else {
		err = s.print(out, verdict)
	}
	if err == nil && check && verdict.Level != health.OnGrid {
		return fmt.Errorf("the rig is %s", verdict.Level)
	}
	return err
}

// rows returns the nodes of that name in a folder.
func (s rigStatus) rows(folder, name string) []propclient.Node {
	return slices.DeleteFunc(slices.Clone(s.time.Find(folder).Children),
		func(n propclient.Node) bool { return statusName(n) != name })
}

// verdict returns the worst of the members' verdicts, and all their reasons.
func (s rigStatus) verdict() health.Verdict {
	var members []health.Row
	for _, m := range s.rows("group", "member") {
		members = append(members, func(field string) props.Value { return m.Find(field).Value })
	}
	rig := health.Shown(s.time.Find("grid/verdict").Value, s.time.Find("grid/verdict-reason").Value).OfRig(members)
	rig.Level = health.Level(words.Printable(string(rig.Level)))
	for i, reason := range rig.Reasons {
		rig.Reasons[i] = words.Printable(reason)
	}
	return rig
}

func (s rigStatus) object(verdict health.Verdict) map[string]any {
	value := func(path string) any { return propclient.JSON(s.time.Find(path).Value) }
	return map[string]any{
		"verdict": verdict.Level, "reasons": verdict.Reasons,
		"run": value("grid/run"), "sim_sec": value("elapsed-sec"), "date": value("gmt"),
		"paused": value("grid/paused"), "speed": s.speed, "flat_out": s.flatOut,
		"lost": value("control/lost"), "waiting_for": value("stepped/waiting-for"),
		"sync": statusObject(s.time.Find("sync")), "group": statusObject(s.time.Find("group")),
		"models": statusObject(s.time.Find("stepped"))["participant"],
		"links":  statusObject(s.time.Find("links"))["link"],
	}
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

func statusText(n propclient.Node, name string) string {
	return words.Printable(n.Find(name).Value.String())
}
