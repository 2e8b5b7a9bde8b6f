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
	// stallPolls is how long a stall must last to be logged.
	stallPolls = int(time.Second / feature.PollPeriod)
	// repeatPolls is the time between warnings about a lasting problem.
	repeatPolls = int(10 * time.Second / feature.PollPeriod)
)

// gameLog turns a game's states, one a poll, into log lines.
type gameLog struct {
	log     zerolog.Logger
	players int
	host    string

	last           gameState
	left           lockstep.Set
	polls, stalled int
	// ignored is the count of bad packets that was last logged, and quiet the first poll that may log it again.
	ignored int64
	quiet   int
}

func (l *gameLog) update(s gameState) {
	l.logStart(s)
	l.stalled++
	if s.Gametics != l.last.Gametics || s.Waiting == 0 {
		l.stalled = 0
	} else if l.stalled%repeatPolls == stallPolls {
		l.log.Warn().Stringer("players", s.Waiting).Int64("gametic", s.Gametics).Msg("waiting for commands")
	}
	if silent := s.TimedOut &^ l.last.TimedOut; silent != 0 {
		l.log.Warn().Stringer("players", silent).Msg("timed out")
	}
	all := lockstep.Set(uint(1)<<l.players - 1)
	if left := all &^ s.Present &^ s.TimedOut &^ l.left; left != 0 && s.Gametics > 0 {
		l.left |= left
		l.log.Info().Stringer("players", left).Msg("left the game")
	}
	if s.recordErr != nil && l.last.recordErr == nil {
		l.log.Error().Msg(s.recordErr.Error())
	}
	if p := s.Packets; l.polls >= l.quiet && p.Foreign+p.Malformed+p.Refused+p.Dropped > l.ignored {
		l.ignored, l.quiet = p.Foreign+p.Malformed+p.Refused+p.Dropped, l.polls+repeatPolls
		l.log.Warn().Int64("foreign", p.Foreign).Int64("malformed", p.Malformed).Int64("refused", p.Refused).
			Int64("dropped", p.Dropped).
			Msg("ignoring packets")
	}
	l.last = s
	l.polls++
}

func (l *gameLog) logStart(s gameState) {
	switch {
	case s.StartTick != 0 && l.last.StartTick == 0:
		l.log.Info().Int("player", s.Player).Int("players", l.players).Int64("start_tick", int64(s.StartTick)).
			Msg("playing")
		if s.ClockOffset != 0 {
			l.log.Info().Stringer("offset", s.ClockOffset).
				Msg("the host's clock differs from ours; the start allows for it")
		}
	case s.StartTick != 0 || s.Phase != lockstep.Joining:
	case s.Joined != l.last.Joined:
		l.log.Info().Int("joined", s.Joined).Int("players", l.players).Msg("waiting for players")
	case s.Joined == 0 && l.polls%repeatPolls == stallPolls:
		l.log.Warn().Str("host", l.host).
			Msg("no answer yet: the host is not running, cannot be reached, or has another key")
	}
}

func (l *gameLog) statusLine() string {
	s := &l.last
	if s.Phase == lockstep.Joining {
		return fmt.Sprintf("joining | %d of %d players", s.Joined, l.players)
	}
	line := fmt.Sprintf("player %d | realtics %d | gametics %d | verified %d | slowdown %.0f %%",
		s.Player, s.Realtics, s.Gametics, s.Verified, 100*s.Slowdown)
	if s.Waiting != 0 {
		line += " | waiting for " + s.Waiting.String()
	}
	return line
}

func (l *gameLog) logSummary(s gameState, recording string) {
	l.quiet = 0
	l.update(s)
	if s.Gametics == 0 {
		return
	}
	event := l.log.Info().Int64("realtics", s.Realtics).Int64("gametics", s.Gametics).Int64("verified", s.Verified).
		Int64("lost_realtics", s.Lost).
		Float64("speed", math.Round(1000*(1-float64(s.Lost)/float64(s.Realtics)))/1000)
	if recording != "" {
		event.Str("recording", recording)
	}
	event.Msg("summary")
}
