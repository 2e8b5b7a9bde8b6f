package launch

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/fgtime/fgtime/internal/base/process"
)

// takeSignals passes this process's signals on to the main program, until the session is closed.
func (p *Program) takeSignals() {
	signals := make(chan os.Signal, 16)
	for _, sig := range process.Signals {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	reloads := p.env.Loaded != nil && len(p.env.Loaded.Files) > 0
	hadTerminal := process.IsTerminal(p.main.Stderr)
	p.env.Go(func(ctx context.Context) {
		defer signal.Stop(signals)
		for {
			select {
			case <-ctx.Done():
				return
			case sig := <-signals:
				lostTerminal := hadTerminal && !process.IsTerminal(p.main.Stderr)
				if sig != syscall.SIGHUP || !reloads || lostTerminal {
					p.pass(sig)
				}
			}
		}
	})
}

func (p *Program) pass(sig os.Signal) {
	child := p.child.Load()
	if sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == syscall.SIGQUIT {
		p.askedToEnd.Store(true)
		// In a pause, a program on sim time might never get to its exit. The session's end lets its clocks run.
		if child == nil || p.clock == simClock {
			p.env.Stop(nil)
		}
	}
	if child != nil {
		child.Signal(sig)
	}
}
