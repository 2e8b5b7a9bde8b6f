package part

import (
	"io"

	"github.com/fgtime/fgtime/internal/link"
)

// Create is [link.Create], where "-" is stdout. The session ends when stdout's reader leaves.
func (e *Env) Create(path string, overwrite bool) (io.WriteCloser, error) {
	if path == "-" {
		return link.UntilUnread(e.Stdout, func() { e.Stop(nil) }), nil
	}
	return link.Create(path, overwrite)
}

// DialUDP is [link.UDP] for the frame goroutine, with the kernel's send path kept warm.
func (e *Env) DialUDP(addr string, health *link.Health) (link.Outlet, error) {
	e.warmUDP.Do(func() {
		warmer, err := link.NewWarmer()
		if err != nil {
			return // Datagrams then leave a little later.
		}
		e.Defer(warmer.Close)
		e.TM.Warm(func() {
			if e.WarmUp.Get() {
				warmer.Warm()
			}
		})
	})
	return link.UDP(addr, health)
}
