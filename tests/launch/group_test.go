//go:build unix

package launch_test

import (
	"testing"

	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestAMemberShowsAsLeftOnlyIfItsProgramEndedWell(t *testing.T) {
	t.Parallel()
	named := programs(t, `victim: {command: [sh, -c, 'sleep 1; kill -KILL $$'], clock: machine}`)
	for name, test := range map[string]struct {
		args  []string
		state string
	}{
		"finished": {[]string{"--", "sleep", "1"}, "left"},
		"killed":   {[]string{"--", "sh", "-c", "sleep 1; kill -KILL $$"}, "failed"},
		"term":     {[]string{"--", "sh", "-c", "sleep 1; kill -TERM $$"}, "failed"},
		"named":    {[]string{"--config", named}, "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			founder := syncrig.Start(t, "--group", "0", "--member-name", "founder")
			joining := []string{"--no-preload", "--join", founder.Address("group"), "--member-name", name}
			syncrig.Start(t, append(joining, test.args...)...).Wait()
			var state string
			founder.AwaitStatus("the member's going", func(s syncrig.Status) bool {
				for _, member := range s.Group.Member {
					if member.Name == name {
						state = member.State
					}
				}
				return state == "left" || state == "failed" || state == "lost"
			})
			if state != test.state {
				t.Errorf("it shows as %s, not %s", state, test.state)
			}
		})
	}
}
