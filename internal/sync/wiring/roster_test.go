package wiring

import (
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/sync/group"
)

func TestTheMembersWithTheRarerFileAreNamed(t *testing.T) {
	for want, files := range map[string][]uint32{"": {7, 0, 7}, "a": {1, 2, 2}, "b": {1, 2}, "bc": {1, 2, 3}, "d": {0, 0, 1, 2}} {
		var rows []group.Row
		for i, file := range files {
			rows = append(rows, group.Row{Info: group.Info{Name: "abcd"[i : i+1], RigFile: file}})
		}
		var named strings.Builder
		for _, m := range withOtherFiles(rows) {
			named.WriteString(m.Name)
		}
		if named.String() != want {
			t.Errorf("of the files %v, %q are named, not %q", files, named.String(), want)
		}
	}
}

func TestARigIsReadyWhenEveryListedMemberIs(t *testing.T) {
	s := group.Status{Members: []group.Row{
		{Info: group.Info{Name: "a"}, Self: true}, {Info: group.Info{Name: "b"}},
		{Info: group.Info{Name: "c", Ready: true}, Presence: group.Lost},
	}}
	if got := notReady(s, []string{"a", "b", "c"}, 0); got != "the absent member c, the models or views of b" {
		t.Errorf("it waits for %q", got)
	}
	s.Members[1].Ready = true
	if got := notReady(s, []string{"a", "b"}, 0); got != "" {
		t.Errorf("it waits for %q", got)
	}
}
