package ticplay

import (
	"github.com/fgtime/fgtime/internal/games/ticfile"
	"github.com/fgtime/fgtime/lockstep"
)

// aheadTics is half a minute of Doom.
const aheadTics = 1024

// A readAhead keeps the disk away from the frame goroutine, which waits only if it has
// played all that was read.
type readAhead struct {
	tics    chan heldTic
	stop    chan struct{}
	err     error // Set before tics is closed.
	players int
	size    int

	current  heldTic
	commands [lockstep.MaxPlayers][]byte
}

// A heldTic is a Record that owns its bytes.
type heldTic struct {
	gametic  int64
	checksum uint64
	present  [lockstep.MaxPlayers]bool
	commands [lockstep.MaxPlayers][lockstep.MaxCommandSize]byte
}

func newReadAhead(file *ticfile.File) *readAhead {
	a := &readAhead{
		tics: make(chan heldTic, aheadTics), stop: make(chan struct{}),
		players: file.Settings.Players, size: file.Settings.CommandSize,
	}
	go a.read(file)
	return a
}

func (a *readAhead) read(file *ticfile.File) {
	defer close(a.tics)
	for {
		var r lockstep.Record
		if r, a.err = file.Next(); a.err != nil {
			return
		}
		held := heldTic{gametic: r.Gametic, checksum: r.Checksum}
		for i, command := range r.Commands {
			held.present[i] = copy(held.commands[i][:], command) > 0
		}
		select {
		case a.tics <- held:
		case <-a.stop:
			return
		}
	}
}

// next is [ticfile.File.Next].
func (a *readAhead) next() (lockstep.Record, error) {
	var ok bool
	if a.current, ok = <-a.tics; !ok {
		return lockstep.Record{}, a.err
	}
	for i := range a.players {
		if a.commands[i] = nil; a.current.present[i] {
			a.commands[i] = a.current.commands[i][:a.size]
		}
	}
	return lockstep.Record{Gametic: a.current.gametic, Commands: a.commands[:a.players], Checksum: a.current.checksum}, nil
}

// close returns once the file is no longer being read.
func (a *readAhead) close() {
	close(a.stop)
	for more := true; more; {
		_, more = <-a.tics
	}
}
