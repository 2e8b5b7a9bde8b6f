package ticplay

import (
	"slices"

	"github.com/fgtime/fgtime/internal/games/ticfile"
	"github.com/fgtime/fgtime/lockstep"
)

// aheadTics is half a minute of Doom.
const aheadTics = 1024

// A readAhead keeps the disk away from the frame goroutine, which waits only if it has
// played all that was read.
type readAhead struct {
	tics chan lockstep.Record
	stop chan struct{}
	err  error // Set before tics is closed.
}

func newReadAhead(file *ticfile.File) *readAhead {
	a := &readAhead{tics: make(chan lockstep.Record, aheadTics), stop: make(chan struct{})}
	go a.read(file)
	return a
}

func (a *readAhead) read(file *ticfile.File) {
	defer close(a.tics)
	for {
		r, err := file.Next()
		if err != nil {
			a.err = err
			return
		}
		r.Commands = slices.Clone(r.Commands) // The file reuses its buffers.
		for i, command := range r.Commands {
			r.Commands[i] = slices.Clone(command)
		}
		select {
		case a.tics <- r:
		case <-a.stop:
			return
		}
	}
}

// next is [ticfile.File.Next].
func (a *readAhead) next() (lockstep.Record, error) {
	r, ok := <-a.tics
	if !ok {
		return r, a.err
	}
	return r, nil
}

// close returns once the file is no longer being read.
func (a *readAhead) close() {
	close(a.stop)
	for more := true; more; {
		_, more = <-a.tics
	}
}
