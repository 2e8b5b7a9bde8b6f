package signals

import (
	"context"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/props"
)

// offerSetting passes on only a change, so that a user's own write to the setting holds until the next one.
func (t *Table) offerSetting(s *Signal, v props.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if v == s.setting {
		return
	}
	if !s.offered {
		t.settings = append(t.settings, s)
	}
	s.setting, s.offered = v, true
	bell.Ring(t.settingsBell)
}

// WriteSettings writes the values that steps give to declared properties, until ctx ends. It needs a goroutine
// of its own, because a setting's hooks may wait. refused is told once when a setting starts to refuse values,
// and whether that is for the value itself, and not for the state of the session.
func (t *Table) WriteSettings(ctx context.Context, refused func(err error, misfit bool)) {
	refusing := map[*Signal]bool{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.settingsBell:
		}
		for s, v := t.nextSetting(); s != nil; s, v = t.nextSetting() {
			err := s.node.Set(v)
			if err != nil && !refusing[s] {
				_, misfit := s.node.Check(v)
				refused(err, misfit != nil)
			}
			refusing[s] = err != nil
		}
	}
}

func (t *Table) nextSetting() (*Signal, props.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.settings) == 0 {
		return nil, props.Value{}
	}
	s := t.settings[0]
	t.settings = t.settings[:copy(t.settings, t.settings[1:])]
	s.offered = false
	return s, s.setting
}
