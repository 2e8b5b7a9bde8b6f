package telnet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
)

const (
	// sendBuffer caps what the kernel holds for a client that does not read.
	sendBuffer = 64 << 10
	// turnLimit is how long a full socket may keep the other clients waiting.
	turnLimit = time.Millisecond
	// linger is how long a client has to read our last reply.
	linger = time.Second
)

// A connection is a shell on a socket.
type connection struct {
	*shell
	conn net.Conn
	// mu guards the shell, so that a push never lands inside a reply.
	mu sync.Mutex
}

func (s *server) serve(conn net.Conn) {
	s.open.Add(1)
	defer s.open.Add(-1)
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(sendBuffer) // The system's own limit is the fallback.
	}
	c := &connection{conn: conn}
	c.shell = newShell(s, c)
	done := make(chan struct{})
	var pusher sync.WaitGroup
	pusher.Go(func() { c.pushUntil(done) })

	c.readCommands()
	c.subscription.Close()
	close(done)
	netio.Linger(conn, linger)
	conn.Close()
	pusher.Wait()
}

// readCommands drops a last line without its end: "set /a 1" may be half of "set /a 100".
func (c *connection) readCommands() {
	in := bufio.NewReaderSize(c.conn, maxLine)
	for {
		line, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) || !c.answer(line, in) {
			return
		}
	}
}

// answer runs line and those that arrived with it, and replies in one write.
func (c *connection) answer(line []byte, in *bufio.Reader) (more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turn.Lock()
	defer c.turn.Unlock()
	for {
		if why := reasonToClose(line); why != "" {
			c.health.Malformed.Add(1)
			c.log.Warn().Stringer("client", c.conn.RemoteAddr()).Msg("closed a telnet connection: " + why)
			c.fail(errors.New("closing: " + why))
			c.quit = true
		} else {
			c.health.Received.Add(1)
			c.execute(string(withoutPreamble(line)))
		}
		waiting, _ := in.Peek(in.Buffered()) // Peeking at buffered bytes cannot fail.
		if c.quit || bytes.IndexByte(waiting, '\n') < 0 {
			break
		}
		line, _ = in.ReadSlice('\n') // A whole line is buffered, so this cannot fail.
		c.turn.Aside(func() {})      // Others get their turn within a long batch.
	}
	c.push()
	return c.out.Flush() == nil && !c.quit
}

// httpLine matches the request line and the headers that a browser always sends.
var httpLine = regexp.MustCompile(`^([A-Z]+ \S+ HTTP/\d|(?i:host|origin):)`)

// reasonToClose says why line must end the connection, or returns "". A web page can make a browser
// send commands here as the body of an HTTP request, so the connection must end at the request's header.
func reasonToClose(line []byte) string {
	const tlsHandshake = "\x16\x03"
	switch {
	case httpLine.Match(line), bytes.HasPrefix(line, []byte(tlsHandshake)):
		return "this is a telnet port, and the client speaks HTTP"
	case !bytes.HasSuffix(line, []byte("\n")):
		return fmt.Sprintf("a line is over the limit of %d bytes", maxLine)
	}
	return ""
}

// withoutPreamble drops the option offers of a terminal program such as PuTTY,
// and the byte order mark of a piped script.
func withoutPreamble(line []byte) []byte {
	const iac, will, dont = 255, 251, 254
	for len(line) >= 3 && line[0] == iac && line[1] >= will && line[1] <= dont {
		line = line[3:]
	}
	return bytes.TrimPrefix(line, []byte("\ufeff"))
}

func (c *connection) pushUntil(done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-c.subscription.Ready():
		}
		c.mu.Lock()
		c.turn.Lock()
		c.push()
		err := c.out.Flush()
		c.turn.Unlock()
		c.mu.Unlock()
		if err != nil {
			c.conn.Close()
			return
		}
	}
}

// Write sends to the client. If that blocks, it releases the turn so that other clients are served meanwhile.
func (c *connection) Write(p []byte) (n int, err error) {
	// On a closed connection the writes fail too.
	_ = c.conn.SetWriteDeadline(time.Now().Add(turnLimit))
	n, err = c.conn.Write(p)
	_ = c.conn.SetWriteDeadline(time.Time{})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.turn.Aside(func() {
			var rest int
			rest, err = c.conn.Write(p[n:])
			n += rest
		})
	}
	// After a failed write, skip the client's remaining commands.
	c.quit = c.quit || err != nil
	return n, err
}
