package multiplayer

import (
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	// An error beyond followJump is corrected at once, and a smaller one by followStep a poll.
	followJump     = 50 * time.Millisecond
	followStep     = time.Millisecond
	followDeadband = 20 * time.Microsecond
)

// A follower sets our MP offset so that our MP clock matches another aircraft's.
type follower struct {
	callsign  props.Handle[string]
	following props.Handle[bool]
	refused   bool
	missed    string // the callsign last warned of
}

func declareFollower(tree *props.Tree) *follower {
	return &follower{
		callsign: props.Declare[string](tree, props.Spec{
			Path: root + "follow", Access: props.Live, Flag: "follow-callsign", Metavar: "NAME",
			Meaning: "Keep setting mp-clock-offset-sec so that our MP clock matches this aircraft's",
			Parse: func(v props.Value) (props.Value, error) {
				if strings.TrimSpace(v.String()) == "" {
					return props.Of(""), nil
				}
				return checkCallsign(v)
			},
		}),
		following: props.Declare[bool](tree, props.Spec{
			Path: root + "following", Meaning: "Whether that aircraft is heard and followed",
		}),
	}
}

func (f *follower) steer(env *feature.Env, t *traffic) {
	callsign := f.callsign.Get()
	wanted, following := t.offsetFor(callsign)
	if following {
		err := moveOffset(env, wanted, !f.following.Get())
		following = err == nil
		if !following && !f.refused {
			env.Log.Warn().Err(err).Str("callsign", callsign).Msg("cannot follow that aircraft's clock")
		}
		f.refused = !following
	} else if callsign != "" && callsign != f.missed {
		// Others are heard, so the name may be misspelt.
		if heard := t.callsigns(); len(heard) > 0 && !slices.Contains(heard, callsign) {
			env.Log.Warn().Str("callsign", callsign).Strs("heard", heard).
				Msg("the aircraft to follow is not among those heard")
			f.missed = callsign
		}
	}
	if following != f.following.Get() {
		env.Log.Info().Str("callsign", callsign).Bool("following", following).
			Float64("offset_sec", env.TM.Config().MPOffset.Seconds()).Msg("MP clock")
	}
	f.following.Publish(following)
}

func moveOffset(env *feature.Env, wanted time.Duration, jump bool) error {
	offset := env.TM.Config().MPOffset
	switch gap := wanted - offset; {
	case gap.Abs() < followDeadband:
		return nil
	case jump || gap.Abs() > followJump:
		offset = wanted
	default:
		offset += min(max(gap, -followStep), followStep)
	}
	return env.Tree.Set(clockprops.MPOffset, props.Of(offset.Seconds()))
}
