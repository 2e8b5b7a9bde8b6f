package wiring

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/props"
)

func (f *service) grouped() bool {
	return f.address.Get() != "" || len(f.join.Get()) > 0 || f.discover.Get()
}

// checkSettings is the feature's [feature.Rule].
func (f *service) checkSettings(tree *props.Tree) error {
	if _, err := f.sources(); err != nil {
		return fmt.Errorf("%s: %w", f.blameForSources(), err)
	}
	if !f.grouped() {
		if len(f.roster.Get()) > 1 {
			return errors.New("a rig of several members needs a group: add --group, --join or --discover")
		}
		if f.waitMembers.Get() > 1 {
			return errors.New("--wait-members needs a group: add --group, --join or --discover")
		}
		return nil
	}
	for _, rule := range groupRules {
		if err := rule.check(tree.Get(rule.path)); err != nil {
			return fmt.Errorf("%s %w", rule.path, err)
		}
	}
	if f.key.Get() != "" {
		return nil
	}
	if f.discover.Get() {
		return errNeedsKey("--discover")
	}
	// A host name is judged at the start, once it has been looked up.
	for _, address := range append(f.join.Get(), f.address.Get()) {
		if at, err := netip.ParseAddrPort(address); err == nil && !at.Addr().Unmap().IsLoopback() {
			return errNeedsKey("a group beyond loopback, at " + address + ",")
		}
	}
	return nil
}

// blameForSources names the setting that a refusal of the NTP client's Config is about.
func (f *service) blameForSources() string {
	if _, err := (ntp.Config{Poll: units.FromSeconds(f.poll.Get())}).Sources(); err != nil {
		return "--ntp-poll-sec"
	}
	return "--ntp"
}

func errNeedsKey(what string) error {
	return errors.New(what + " needs a shared key: run 'fgtime keygen rig.key', " +
		"copy the file to every machine, and add --key-file rig.key")
}

// A groupRule names a setting that would take sim time off the group's, at any value but one.
type groupRule struct{ path, only, reason string }

var groupRules = []groupRule{
	{clockprops.Policy, "grid", "only the grid policy gives every member the same sim time"},
	{clockprops.Timescale, "1", "it would speed up this member alone; " + clockprops.SpeedUp + " is shared"},
	{clockprops.StopTime, "false", "it would hold this member alone; " + clockprops.Freeze + " is shared"},
	{clockprops.Menu, "false", "it would hold this member alone; " + clockprops.Freeze + " is shared"},
}

func (r groupRule) check(v props.Value) error {
	if v.String() != r.only {
		return fmt.Errorf("must be %s in a group: %s", r.only, r.reason)
	}
	return nil
}

// guardSimTime applies the groupRules to later writes.
func (f *service) guardSimTime() {
	for _, rule := range groupRules {
		n := clockprops.Node(f.env.Tree, rule.path)
		f.env.Tree.Guard(func(p props.Pending) error { return rule.check(p.Value(n)) }, n)
	}
}
