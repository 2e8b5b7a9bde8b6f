package wiring

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/sync/group"
)

const otherFile = "the member %s has another rig file than the rest: copy one file to every machine"

// notReady names the members that are absent or not ready. wanted is how many the start waits for.
func notReady(s group.Status, roster []string, wanted int) string {
	present := s.Present()
	if len(present) == 0 {
		return "the group"
	}
	var texts []string
	absent := slices.DeleteFunc(slices.Clone(roster), func(name string) bool {
		return slices.ContainsFunc(present, func(m group.Row) bool { return m.Name == name })
	})
	if len(absent) > 0 {
		texts = append(texts, group.Awaiting(absent))
	} else if len(present) < wanted {
		texts = append(texts, fmt.Sprintf("%d of %d members", wanted-len(present), wanted))
	}
	for _, m := range present {
		if !m.Self && (!m.Ready || m.Verdict == string(health.Starting)) {
			texts = append(texts, "the models or views of "+m.Name)
		}
	}
	return strings.Join(texts, ", ")
}

// withOtherFiles returns the members whose rig file is not the rig's. The rig's is the one that most
// members have, and in a tie that of the senior member.
func withOtherFiles(present []group.Row) []group.Row {
	present = slices.DeleteFunc(slices.Clone(present), func(m group.Row) bool { return m.RigFile == 0 })
	if len(present) == 0 {
		return nil
	}
	counts := map[uint32]int{}
	for _, m := range present {
		counts[m.RigFile]++
	}
	usual := slices.MaxFunc(present, func(a, b group.Row) int { return counts[a.RigFile] - counts[b.RigFile] })
	return slices.DeleteFunc(present, func(m group.Row) bool { return m.RigFile == usual.RigFile })
}

// rigFiles warns once of each member whose rig file differs.
func (r *reporter) rigFiles(present []group.Row) {
	var ids []uint64
	for _, m := range withOtherFiles(present) {
		ids = append(ids, m.ID)
		if !slices.Contains(r.otherFiles, m.ID) {
			r.log.Warn().Msgf(otherFile, m.Name)
		}
	}
	r.otherFiles = ids
}
