package wiring

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/props"
)

// Paths that commands and other features read.
const (
	SyncPath     = "/sim/time/sync"
	GroupPath    = "/sim/time/group"
	GroupAddress = GroupPath + "/address"
	GroupJoin    = GroupPath + "/join"
	RosterPath   = GroupPath + "/roster"
	RigFilePath  = GroupPath + "/rig-file-checksum"
	NotReadyPath = GroupPath + "/not-ready"
	KeyFile      = GroupPath + "/key-file"
)

type settings struct {
	rigFile                             props.Handle[int64]
	servers, join, roster               props.List
	poll, wait, maxError                props.Handle[float64]
	system, resync, preferred, discover props.Handle[bool]
	serve, address, advertise, key      props.Handle[string]
	name                                props.Handle[string]
	serveLimit, waitMembers             props.Handle[int]
}

func declareSettings(tree *props.Tree) settings {
	return settings{
		servers: props.DeclareList(tree, props.Spec{
			Path: SyncPath + "/ntp[N]", Flag: "ntp", Metavar: "HOST[:PORT]", Parse: parseHost(ntp.Port),
			Meaning: "An NTP server for the steady clock to follow; three outvote a false one",
		}),
		poll: props.Declare[float64](tree, props.Spec{
			Path: SyncPath + "/poll-sec", Access: props.Startup, Unit: "s", Max: ntp.SlowestPoll.Seconds(), Flag: "ntp-poll-sec",
			Metavar: "SEC",
			Meaning: "Time between questions to your own NTP servers, from 0.0625; 0 is a burst and then 64",
		}),
		maxError: props.Declare[float64](tree, props.Spec{
			Path: SyncPath + "/max-error-sec", Access: props.Startup, Default: "3", Unit: "s",
			Min: 0.001, Max: ntp.GreatestMaxDistance.Seconds(), Flag: "ntp-max-error-sec", Metavar: "SEC",
			Meaning: "Refuse an NTP server that admits to a greater error; Windows servers often need 16",
		}),
		system: props.Declare[bool](tree, props.Spec{
			Path: SyncPath + "/follow-system", Access: props.Startup, Flag: "follow-system",
			Meaning: "Follow the system clock, on a host under chrony or PTP",
		}),
		wait: props.Declare[float64](tree, props.Spec{
			Path: SyncPath + "/wait-sec", Access: props.Startup, Default: "5", Unit: "s", Max: 3600, Flag: "sync-wait-sec",
			Metavar: "SEC",
			Meaning: "The longest wait before frame 0 for the first fix, or for a group to join",
		}),
		resync: props.Declare[bool](tree, props.Spec{
			Path: SyncPath + "/resync", Access: props.Live,
			Meaning: "Write true to jump the steady clock to its source; resets itself",
		}),
		serve: props.Declare[string](tree, props.Spec{
			Path: SyncPath + "/serve-address", Access: props.Startup, Parse: feature.ParseAddress, Flag: "serve-ntp",
			Metavar: "ADDR",
			Meaning: "Serve the steady clock by NTP at PORT or HOST:PORT",
		}),
		serveLimit: props.Declare[int](tree, props.Spec{
			Path: SyncPath + "/serve-limit-hz", Access: props.Startup, Default: "64", Unit: "Hz", Min: 1, Max: 10_000,
			Meaning: "Requests a second that one address gets answered",
		}),
		address: props.Declare[string](tree, props.Spec{
			Path: GroupAddress, Access: props.Startup, Parse: feature.ParseAddress, Flag: "group", Metavar: "ADDR",
			Meaning: "This member's own PORT or HOST:PORT; without --join it starts a group",
		}),
		join: props.DeclareList(tree, props.Spec{
			Path: GroupJoin + "[N]", Flag: "join", Metavar: "ADDR", Parse: parseHost(0),
			Meaning: "The address of any member of a group to join",
		}),
		discover: props.Declare[bool](tree, props.Spec{
			Path: GroupPath + "/discover", Access: props.Startup, Flag: "discover",
			Meaning: "Find the members with the same key on the local networks, or else start the group",
		}),
		key: props.Declare[string](tree, props.Spec{
			Path: KeyFile, Access: props.Startup, Flag: "key-file", Metavar: "FILE", File: true, Parse: parseKeyFile,
			Meaning: "The shared key from 'fgtime keygen', needed beyond loopback",
		}),
		advertise: props.Declare[string](tree, props.Spec{
			Path: GroupPath + "/advertise", Access: props.Startup, Parse: feature.ParseAddress,
			Meaning: "The HOST:PORT at which others reach this member, if not its own address",
		}),
		name: props.Declare[string](tree, props.Spec{
			Path: GroupPath + "/name", Access: props.Startup, Parse: parseName, Flag: "member-name", Metavar: "NAME",
			Meaning: "This member's name in a group; by default its host and port",
		}),
		waitMembers: props.Declare[int](tree, props.Spec{
			Path: GroupPath + "/wait-members", Access: props.Startup, Max: 1000, Flag: "wait-members", Metavar: "N",
			Meaning: "Hold sim time at the start until this many members run, this one included",
		}),
		roster: props.DeclareList(tree, props.Spec{
			Path: RosterPath + "[N]", Parse: parseName,
			Meaning: "A member that the start waits for. With a roster, --discover finds only these members",
		}),
		rigFile: props.Declare[int64](tree, props.Spec{
			Path: RigFilePath, Access: props.Startup, Max: math.MaxUint32,
			Meaning: "Set by 'fgtime up', so that a member with another rig file is named; 0 is no file",
		}),
		preferred: props.Declare[bool](tree, props.Spec{
			Path: GroupPath + "/preferred", Access: props.Startup, Flag: "prefer-reference",
			Meaning: "Make this member the group's time reference, in place of the oldest",
		}),
	}
}

// parseHost checks the address of another machine. A usualPort of 0 demands one.
func parseHost(usualPort uint16) func(props.Value) (props.Value, error) {
	return func(v props.Value) (props.Value, error) {
		text := strings.ToLower(strings.TrimSpace(v.String()))
		if text == "" {
			return props.Of(""), nil
		}
		address, err := netio.Server(text, usualPort)
		return props.Of(address), err
	}
}

// parseKeyFile keeps a key that was pasted in place of its path out of the tree.
// Refusing it here would quote it.
func parseKeyFile(v props.Value) (props.Value, error) {
	return props.Of(sharedkey.Conceal(strings.TrimSpace(v.String()))), nil
}

func parseName(v props.Value) (props.Value, error) {
	name := strings.TrimSpace(v.String())
	if len(name) > group.MaxName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return v, fmt.Errorf("a name is up to %d bytes of printable text", group.MaxName)
	}
	return props.Of(name), nil
}
