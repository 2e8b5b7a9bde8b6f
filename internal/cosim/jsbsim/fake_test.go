package jsbsim

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A fake has the real program's ways: one read is one frame, which has begun by
// then; an unknown property discards the rest of a write; and if its client goes
// while it is not held, it runs away. It integrates x/rate into x/sum.
type fake struct {
	address string
	// busy, while locked, stops it as a debugger would.
	busy sync.Mutex

	mu      sync.Mutex
	setup   setup
	values  map[string]float64
	conn    net.Conn
	ranAway bool
	gone    chan struct{}
}

type setup struct {
	hz, frame          float64
	newline            string
	unheld, unblocking bool
	mute               bool
}

func newFake(t *testing.T) *fake {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	f := &fake{address: listener.Addr().String()}
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			f.serve(conn)
			conn.Close()
		}
	})
	t.Cleanup(func() {
		listener.Close()
		f.kill()
		serving.Wait()
	})
	return f
}

var usual = setup{hz: 120, frame: 1, newline: "\n"}

// launch stands for starting the process. Until then connections are closed at once.
func (f *fake) launch(s setup) *fake {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.setup, f.ranAway, f.gone = s, false, make(chan struct{})
	f.values = map[string]float64{"simulation/dt": 1 / s.hz, frameProperty: s.frame, "simulation/pause": 1, "x/rate": 1,
		"x/sum": 0}
	if s.unheld {
		f.values["simulation/pause"] = 0
	}
	return f
}

func (f *fake) put(name string, x float64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.values[name] = x
}

func (f *fake) kill() {
	f.mu.Lock()
	conn, gone := f.conn, f.gone
	f.mu.Unlock()
	if conn != nil {
		conn.Close()
		<-gone
	}
}

func (f *fake) serve(conn net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.values == nil || f.conn != nil && f.left() {
		return
	}
	f.conn = conn
	defer close(f.gone)
	if !f.setup.mute {
		f.reply("Connected to JSBSim server")
	}
	for buf := make([]byte, 1<<16); ; {
		f.mu.Unlock()
		n, err := conn.Read(buf)
		f.busy.Lock()
		f.mu.Lock()
		f.busy.Unlock()
		if err != nil {
			f.ranAway, f.setup.hz = f.values["simulation/pause"] == 0, 0
			return
		}
		for line := range strings.Lines(string(buf[:n])) {
			if !f.obey(append(strings.Fields(line), "", "")) {
				break
			}
		}
		if f.values["simulation/pause"] == 0 {
			f.values["x/sum"] += f.values["x/rate"]
			if f.values[frameProperty]++; f.setup.unblocking {
				f.values[frameProperty] += 17
			}
		}
	}
}

// left reports whether the one client of this process has come and gone.
func (f *fake) left() bool { return f.setup.hz == 0 }

func (f *fake) obey(words []string) bool {
	x, known := f.values[words[1]]
	switch {
	case words[0] == "hold":
		f.values["simulation/pause"] = 1
		f.reply("Holding")
	case words[0] == "resume":
		f.values["simulation/pause"] = 0
		f.reply("Resuming")
	case !known:
		f.reply("Unknown property")
		return false
	case words[0] == "get":
		f.reply(fmt.Sprintf("%s = %12.6g", words[1], x))
	case words[0] == "set":
		f.values[words[1]], _ = strconv.ParseFloat(words[2], 64)
		f.reply("set successful")
	}
	return true
}

func (f *fake) reply(text string) {
	fmt.Fprint(f.conn, text+f.setup.newline+prompt[:3])
	fmt.Fprint(f.conn, prompt[3:])
}

// end waits for the client to go, and returns the frame.
func (f *fake) end(t *testing.T) int64 {
	t.Helper()
	<-f.gone
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ranAway {
		t.Error("JSBSim was left running")
	}
	return int64(f.values[frameProperty])
}
