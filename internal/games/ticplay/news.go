package ticplay

import (
	"fmt"
	"math"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/lockstep"
)

const (
	// A hitch shorter than this many polls is no news.
	stallPolls = int(time.Second / feature.PollPeriod)
	// complainPolls spaces the complaints about a trouble that goes on.
	complainPolls = int(10 * time.Second / feature.PollPeriod)
)

// news turns a game's states, one a poll, into log lines.
type news struct {
	log     zerolog.Logger
	players int
	host    string

	last           gameState
	left           lockstep.Set
	polls, stalled int
	// ignored is the count of bad packets that was last logged, and quiet the poll until which no more is.
	ignored int64
	quiet   int
}

func (n *news) tell(s gameState) {
	n.tellStart(s)
	if s.Gametics != n.last.Gametics || s.Waiting == 0 {
		n.stalled = 0
	} else if n.stalled++; n.stalled%complainPolls == stallPolls {
		n.log.Warn().Stringer("players", s.Waiting).Int64("gametic", s.Gametics).Msg("waiting for commands")
	}
	if silent := s.TimedOut &^ n.last.TimedOut; silent != 0 {
		n.log.Warn().Stringer("players", silent).Msg("timed out")
	}
	all := lockstep.Set(uint(1)<<n.players - 1)
	if left := all &^ s.Present &^ s.TimedOut &^ n.left; left != 0 && s.Gametics > 0 {
		n.left |= left
		n.log.Info().Stringer("players", left).Msg("left the game")
	}
	if s.recordErr != nil && n.last.recordErr == nil {
		n.log.Error().Msg(s.recordErr.Error())
	}
	if p := s.Packets; n.polls >= n.quiet && p.Foreign+p.Malformed+p.Refused+p.Dropped > n.ignored {
		n.ignored, n.quiet = p.Foreign+p.Malformed+p.Refused+p.Dropped, n.polls+complainPolls
		n.log.Warn().Int64("foreign", p.Foreign).Int64("malformed", p.Malformed).Int64("refused", p.Refused).Int64("dropped", p.Dropped).
			Msg("ignoring packets")
	}
	n.last = s
	n.polls++
}

func (n *news) tellStart(s gameState) {
	switch {
	case s.StartTick != 0 && n.last.StartTick == 0:
		n.log.Info().Int("player", s.Player).Int("players", n.players).Int64("start_tick", int64(s.StartTick)).Msg("playing")
		if s.ClockOffset != 0 {
			n.log.Info().Stringer("offset", s.ClockOffset).Msg("the host's clock differs from ours; the start allows for it")
		}
	case s.StartTick != 0 || s.Phase != lockstep.Joining:
	case s.Joined != n.last.Joined:
		n.log.Info().Int("joined", s.Joined).Int("players", n.players).Msg("waiting for players")
	case s.Joined == 0 && n.polls%complainPolls == stallPolls:
		n.log.Warn().Str("host", n.host).Msg("no answer yet: the host is not running, cannot be reached, or has another key")
	}
}

func (n *news) statusLine() string {
	s := &n.last
	if s.Phase == lockstep.Joining {
		return fmt.Sprintf("joining | %d of %d players", s.Joined, n.players)
	}
	line := fmt.Sprintf("player %d | realtics %d | gametics %d | verified %d | slowdown %.0f %%", s.Player, s.Realtics, s.Gametics, s.Verified, 100*s.Slowdown)
	if s.Waiting != 0 {
		line += " | waiting for " + s.Waiting.String()
	}
	return line
}

func (n *news) conclude(s gameState, recording string) {
	n.quiet = 0
	n.tell(s)
	if s.Gametics == 0 {
		return
	}
	event := n.log.Info().Int64("realtics", s.Realtics).Int64("gametics", s.Gametics).Int64("verified", s.Verified).Int64("lost_realtics", s.Lost).
		Float64("speed", math.Round(1000*(1-float64(s.Lost)/float64(s.Realtics)))/1000)
	if recording != "" {
		event.Str("recording", recording)
	}
	event.Msg("summary")
}
