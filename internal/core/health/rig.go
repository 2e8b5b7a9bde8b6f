package health

import (
	"strings"

	"github.com/fgtime/fgtime/props"
)

// A Row returns the fields of one of the group's members, as the tree lists it.
type Row func(field string) props.Value

// OfRig returns the worst of a session's verdict and those of the other members, with all their reasons.
func (v Verdict) OfRig(members []Row) Verdict {
	rig := Verdict{Level: v.Level, Reasons: append([]string{}, v.Reasons...)}
	for _, member := range members {
		other := Shown(member("verdict"), member("verdict-reason"))
		if member("state").String() == "silent" {
			other = Verdict{Degraded, []string{"its reports do not reach the reference"}}
		} else if member("self").Bool() {
			continue
		}
		rig.Level = rig.Level.Worse(other.Level)
		for _, reason := range other.Reasons {
			rig.Reasons = append(rig.Reasons, member("name").String()+": "+reason)
		}
	}
	return rig
}

// Shown returns the verdict that two properties show.
func Shown(level, reasons props.Value) Verdict {
	v := Verdict{Level: Level(level.String())}
	if reasons.String() != "" {
		v.Reasons = strings.Split(reasons.String(), "; ")
	}
	return v
}
