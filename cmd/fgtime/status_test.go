package main

import (
	"io"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/props"
)

// rigOf returns a healthy session that sees one other member.
func rigOf(state, verdict, reason string) rigStatus {
	folder := func(path string, values ...string) propclient.Node {
		n := propclient.Node{Path: path, Branch: true}
		for i := 0; i < len(values); i += 2 {
			n.Children = append(n.Children, propclient.Node{Path: path + "/" + values[i], Value: props.Of(values[i+1])})
		}
		return n
	}
	time, group := folder("/sim/time"), folder("/sim/time/group")
	group.Children = append(group.Children,
		folder("/sim/time/group/member", "name", "fdm", "state", state, "verdict", verdict, "verdict-reason", reason))
	time.Children = append(time.Children, folder("/sim/time/grid", "verdict", "on-grid"), group)
	return rigStatus{time: time}
}

func TestCheckPassesOnlyIfEveryMemberIsOnGrid(t *testing.T) {
	for _, c := range []struct{ state, verdict, reason, want string }{
		{"free", "on-grid", "", "on-grid "},
		{"locked", "", "", "on-grid "},
		{"left", "", "", "on-grid "},
		{"locked", "degraded", "the link jsbsim is down; late", "degraded fdm: the link jsbsim is down|fdm: late"},
		{"silent", "on-grid", "", "degraded fdm: its reports do not reach the reference"},
	} {
		s := rigOf(c.state, c.verdict, c.reason)
		got := string(s.verdict().Level) + " " + strings.Join(s.verdict().Reasons, "|")
		if err := s.report(io.Discard, false, true); got != c.want || (err == nil) != (c.want == "on-grid ") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
