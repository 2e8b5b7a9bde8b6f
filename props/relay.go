package props

import (
	"sync"
	"sync/atomic"
)

// A relay passes one wake-up on to many readers, off the publisher's goroutine.
type relay struct {
	active  atomic.Bool
	wakeup  chan struct{}
	mu      sync.Mutex
	readers map[chan struct{}]bool
	stop    chan struct{}
}

func (r *relay) connect(reader chan struct{}, on bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case on && r.stop == nil:
		r.readers, r.stop = map[chan struct{}]bool{reader: true}, make(chan struct{})
		go r.run(r.stop)
	case on:
		r.readers[reader] = true
	default:
		delete(r.readers, reader)
		if len(r.readers) == 0 && r.stop != nil {
			close(r.stop)
			r.stop = nil
		}
	}
	r.active.Store(r.stop != nil)
}

func (r *relay) run(stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case <-r.wakeup:
			r.mu.Lock()
			for reader := range r.readers {
				notify(reader)
			}
			r.mu.Unlock()
		}
	}
}
