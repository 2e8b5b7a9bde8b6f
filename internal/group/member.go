package group

import (
	"github.com/fgtime/fgtime/internal/timeline"
	"github.com/fgtime/fgtime/steadyclock"
)

// Status describes a member and its group at one moment.
type Status struct {
	timeline.Progress
	Members    []Row
	ChangeTick steadyclock.Tick
}
