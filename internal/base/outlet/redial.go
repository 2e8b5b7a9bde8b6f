package outlet

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
)

const (
	shortestRetry = 50 * time.Millisecond
	longestRetry  = time.Second
	dialTimeout   = 3 * time.Second
)

// Redial keeps a TCP connection to addr until ctx ends. It calls use for each
// connection, and closes it when use returns or ctx ends. Only use knows when
// the link is ready, so it is use that sets health to Up.
func Redial(ctx context.Context, addr string, health *Health, use func(net.Conn) error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	for retry := shortestRetry; ; retry = min(2*retry, longestRetry) {
		conn, err := dialer.DialContext(ctx, "tcp", addr)
		if err == nil {
			since := time.Now()
			state := Waiting
			err = netio.Hold(ctx, conn, use)
			if err == nil {
				err = errors.New("the connection ended")
			} else if _, network := errors.AsType[net.Error](err); !network && !errors.Is(err, io.EOF) {
				state = Down
			}
			if ctx.Err() == nil {
				health.Set(state, netio.Cause(err).Error())
			}
			if time.Since(since) > longestRetry {
				retry = shortestRetry
			}
		} else if ctx.Err() == nil {
			health.Set(Waiting, netio.Cause(err).Error())
		}
		if !netio.Sleep(ctx, retry) {
			return
		}
	}
}
