// Package realtime gives the frame goroutine a core, a real-time priority and
// locked memory, if the user asks.
package realtime

import (
	"context"
	"fmt"
	"runtime"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// Settings are --cpu, --rt-priority and --lock-memory.
type Settings struct {
	cpu, priority props.Handle[int]
	lockMemory    props.Handle[bool]
	env           *feature.Env // nil unless the frame goroutine needs a thread of its own
}

// Declare adds the settings to a tree.
func Declare(tree *props.Tree) *Settings {
	const at = "/sim/time/process/"
	return &Settings{
		cpu: props.Declare[int](tree, props.Spec{
			Path: at + "cpu", Access: props.Startup, Default: "-1", Min: -1, Max: 1023, Flag: "cpu", Metavar: "N",
			Meaning: "Pins the frame thread to this CPU, on Linux; -1 is any",
		}),
		priority: props.Declare[int](tree, props.Spec{
			Path: at + "rt-priority", Access: props.Startup, Max: 99, Flag: "rt-priority", Metavar: "N",
			Meaning: "Gives the frame thread this SCHED_FIFO priority, on Linux; 0 is none",
		}),
		lockMemory: props.Declare[bool](tree, props.Spec{
			Path: at + "lock-memory", Access: props.Startup, Flag: "lock-memory",
			Meaning: "Keeps the process's memory from being paged out, on Linux",
		}),
	}
}

// Start locks memory, and finds out whether the thread's options are allowed.
func (s *Settings) Start(_ context.Context, env *feature.Env) error {
	s.env = nil
	if s.lockMemory.Get() {
		unlock, err := lockMemory()
		if err != nil {
			return fmt.Errorf("--lock-memory: %w", err)
		}
		env.Defer(unlock)
	}
	if s.cpu.Get() < 0 && s.priority.Get() == 0 {
		return nil
	}
	s.env = env
	tried := make(chan error)
	go func() {
		leave, err := s.enter()
		leave()
		tried <- err
	}()
	return <-tried
}

// Enter applies the options to the calling goroutine, until leave is called on it.
func (s *Settings) Enter() (leave func()) {
	if s.env == nil {
		return func() {}
	}
	leave, err := s.enter()
	if err != nil {
		s.env.Stop(err)
	}
	return leave
}

func (s *Settings) enter() (leave func(), err error) {
	runtime.LockOSThread()
	var undos []func() error
	leave = func() {
		for _, undo := range undos {
			if undo() != nil {
				return // Stay locked, so that no other goroutine inherits the core or the priority.
			}
		}
		runtime.UnlockOSThread()
	}
	if cpu := s.cpu.Get(); cpu >= 0 {
		undo, err := pin(cpu)
		if err != nil {
			return leave, fmt.Errorf("--cpu %d: %w", cpu, err)
		}
		undos = append(undos, undo)
	}
	if priority := s.priority.Get(); priority > 0 {
		undo, err := prioritise(priority)
		if err != nil {
			return leave, fmt.Errorf("--rt-priority %d: %w", priority, err)
		}
		undos = append(undos, undo)
	}
	return leave, nil
}
