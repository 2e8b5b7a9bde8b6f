package simclock

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/internal/base/process"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// Most turns of a program take microseconds, so the wait for one yields its core for a while before it naps.
	yieldFor = 200 * time.Microsecond
	// longestNap is also how often the clock moves for a program that is being ended.
	longestNap = 2 * time.Millisecond
)

var (
	errExited    = errors.New("it has exited")
	errDismissed = errors.New("its run is over")
)

// An instance is the program as it was launched for one run.
type instance struct {
	child   *process.Child
	page    *page
	threads *threads
	// dismissed ends a step that is under way. Any goroutine may set it.
	dismissed atomic.Bool
}

func launch(p *Program, now time.Duration, epoch steadyclock.Instant) (*instance, error) {
	page, err := createPage(p.Page, now, epoch)
	if err != nil {
		return nil, fmt.Errorf("no page for sim time: %w", err)
	}
	variable := "FGTIME_SIM_PAGE=" + p.Page
	threads, err := newThreads(variable, page)
	if err != nil {
		page.close()
		return nil, fmt.Errorf("cannot watch a program's threads: %w", err)
	}
	in := &instance{page: page, threads: threads}
	if in.child, err = p.Launch(variable); err != nil {
		in.close()
		return nil, err
	}
	threads.root, threads.adopt = in.child.Pid, in.child.Adopt
	return in, nil
}

func (in *instance) close() {
	in.threads.close()
	in.page.close()
}

// runTo ends each wait whose deadline is not after end, one at a time, and leaves the clock at end.
func (in *instance) runTo(ctx context.Context, end time.Duration) error {
	for {
		if err := in.settle(ctx); err != nil {
			return err
		}
		next := in.page.earliest(in.threads.root)
		if next == nil || next.deadline() > end {
			in.page.advance(end)
			return nil
		}
		in.page.advance(next.deadline())
		in.wake(next)
	}
}

func (in *instance) wake(s *slot) {
	if tid, ok := s.take(); ok {
		in.threads.wake(tid)
	}
}

// settle waits until every thread sleeps.
func (in *instance) settle(ctx context.Context) error {
	for began := time.Now(); ; {
		quiet, err := in.threads.quiet()
		switch {
		case err != nil:
			return err
		case quiet && !in.threads.rootLives():
			return errExited
		case quiet:
			return in.page.fault()
		case in.dismissed.Load():
			return errDismissed
		}
		waited := time.Since(began)
		if waited < yieldFor {
			_, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // It cannot fail.
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		// Go's own sleep lasts a millisecond at least.
		nap := unix.NsecToTimespec(int64(min(waited/8, longestNap)))
		_ = unix.Nanosleep(&nap, nil) // A signal only makes it shorter.
	}
}

// runOut calls end, and moves the clock in real time until nothing of the program is left.
func (in *instance) runOut(end func(*process.Child)) {
	gone := make(chan struct{})
	go func() {
		end(in.child)
		in.child.Wait()
		close(gone)
	}()
	from, began := in.page.time(), time.Now()
	for ticks := time.Tick(longestNap); ; {
		select {
		case <-gone:
			return
		case <-ticks:
		}
		in.page.advance(from + time.Since(began))
		// Only a thread that sleeps is sure to notice its signal.
		if quiet, _ := in.threads.quiet(); !quiet {
			continue
		}
		for _, s := range in.page.due() {
			in.wake(s)
		}
	}
}
