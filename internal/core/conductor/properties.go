package conductor

import (
	"strings"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// Paths that commands use.
const (
	Root         = "/sim/time/control/"
	CommandPath  = Root + "command"
	ReceiptsPath = Root + "receipts"
	DatePath     = "/sim/time/gmt"
	WaitingPath  = "/sim/time/stepped/waiting-for"
)

const (
	warpPath = "/sim/time/warp"

	gmtLayout   = "2006-01-02T15:04:05"
	clockLayout = "2006-01-02T15:04:05.000Z07:00"
)

type properties struct {
	command, resumeAt, gmt props.Handle[string]
	pauseAt, resetTo       props.Handle[float64]
	warp                   props.Handle[int64]
	shownReceipts, waiting props.Handle[string]
	lost                   props.Handle[string]
	flatOut                props.Handle[float64]
	rewindPanel            *feature.Panel[rewinding]

	// These are the clocks' own.
	freeze, master, shownSpeedUp, singleStep, modelHz, policy *props.Node
}

func declareProperties(tree *props.Tree) properties {
	return properties{
		command: props.Declare[string](tree, props.Spec{
			Path: CommandPath, Access: props.Live, Parse: textChecked(Check),
			Meaning: "Write a command, such as pause or resume --until 20; resets itself",
		}),
		shownReceipts: props.Declare[string](tree, props.Spec{
			Path: ReceiptsPath, Meaning: "Where the last commands that had a label took effect",
		}),
		resumeAt: props.Declare[string](tree, props.Spec{
			Path: Root + "resume-at", Access: props.Live,
			Parse: textChecked(func(text string) error {
				_, _, err := parseStart(text)
				return err
			}),
			Meaning: "When the pause ends: a time on the rig's clock, or a delay such as +10s; empty is no plan",
		}),
		pauseAt: props.Declare[float64](tree, props.Spec{
			Path: Root + "pause-at-sec", Access: props.Live, Unit: "s", Max: maxSimSec,
			Meaning: "The sim time at which to pause, rounded up to a step; 0 is no plan",
		}),
		resetTo: props.Declare[float64](tree, props.Spec{
			Path: Root + "reset-to-sec", Access: props.Live, Unit: "s", Max: maxSimSec,
			Meaning: "Each write starts a new run at this sim time",
		}),
		gmt: props.Declare[string](tree, props.Spec{
			Path: DatePath, Access: props.Live,
			Parse:   parseGMT,
			Meaning: "The simulated date in UTC, as 2026-06-21T12:00:00; it moves with sim time",
		}),
		warp: props.Declare[int64](tree, props.Spec{
			Path: warpPath, Access: props.Live, Unit: "s", Min: -9e9, Max: 9e9,
			Meaning: "The simulated date minus the real one",
		}),
		waiting: props.Declare[string](tree, props.Spec{
			Path: WaitingPath, Meaning: "Who holds sim time, and in a group on which member; empty if nobody does",
		}),
		lost: props.Declare[string](tree, props.Spec{
			Path: Root + "lost", Meaning: "A lost member or model that sim time holds for, which resume --without gives up",
		}),
		flatOut: props.Declare[float64](tree, props.Spec{
			Path: Root + "flat-out-speed", Default: "-1",
			Meaning: "While any member has --fast, the sim time per real time of the last quarter second; else -1",
		}),
		rewindPanel: declareRewind(tree),
		freeze:      clockprops.Node(tree, clockprops.Freeze), master: clockprops.Node(tree, clockprops.FreezeMaster),
		shownSpeedUp: clockprops.Node(tree, clockprops.SpeedUp), singleStep: clockprops.Node(tree, clockprops.SingleStep),
		modelHz: clockprops.Node(tree, clockprops.ModelHz), policy: clockprops.Node(tree, clockprops.Policy),
	}
}

// textChecked returns the Parse of a text that may be empty.
func textChecked(check func(string) error) func(props.Value) (props.Value, error) {
	return func(v props.Value) (props.Value, error) {
		text := strings.TrimSpace(v.String())
		if text == "" {
			return props.Of(""), nil
		}
		return props.Of(text), check(text)
	}
}

// parseGMT stores a date as FlightGear writes it, with any fraction of a second.
func parseGMT(v props.Value) (props.Value, error) {
	if strings.TrimSpace(v.String()) == "" {
		return props.Of(""), nil
	}
	date, err := parseDate(v.String())
	return props.Of(date.UTC().Format(gmtLayout + ".999999999")), err
}

// IsCommand reports whether a write to path is a command, which has no default to go back to.
func IsCommand(path string) bool {
	return path == DatePath || path == warpPath || strings.HasPrefix(path, Root)
}
