package fmu

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

const (
	helperName = "fgtime-fmu"
	// exitWait is how long a helper that has nothing left to do may take to exit.
	exitWait = 3 * time.Second
)

// findHelper prefers the helper beside this program, which is of the same release.
func findHelper() (string, error) {
	self, _ := os.Executable() // Without it, the PATH is left.
	for _, name := range []string{filepath.Join(filepath.Dir(self), helperName), helperName} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("--fmu needs the program %s, which is neither in %s nor on the PATH: "+
		"it comes with 'go install ./cmd/...' and in the release archives", helperName, filepath.Dir(self))
}

// A helper is a running fgtime-fmu. It serves one run of one FMU.
type helper struct {
	requests *wire.Writer
	replies  *wire.Reader
	pipes    [2]*os.File
	message  []byte
	kill     context.CancelFunc
	// exited is closed once the process has ended and its log is read. exit then says how it ended.
	exited chan struct{}
	exit   error
}

// startHelper starts the program, which is killed when ctx ends.
func startHelper(ctx context.Context, program string, setup *wire.Setup, log zerolog.Logger) (*helper, error) {
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()
	h := &helper{
		requests: wire.NewWriter(requests), replies: wire.NewReader(wire.Rescue(replies, setup.Folder)),
		pipes: [2]*os.File{requests, replies},
	}
	ctx, h.kill = context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, program)
	if err := inherit(cmd, theirRequests, theirReplies); err != nil {
		return nil, errors.Join(err, requests.Close(), replies.Close())
	}
	if err := h.run(cmd, log); err != nil {
		return nil, errors.Join(err, requests.Close(), replies.Close())
	}
	message, _ := json.Marshal(setup) // Only a tolerance that is no number could fail, and the helper then says so.
	_ = h.requests.Send(message)      // If the helper has gone, the first reply says how.
	return h, nil
}

func (h *helper) run(cmd *exec.Cmd, log zerolog.Logger) error {
	// The helper takes the end of its standard input as the end of fgtime.
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	printed, printing := io.Pipe()
	cmd.Stdout, cmd.Stderr = printing, printing
	cmd.WaitDelay = time.Second // A program that the FMU started may keep those open.
	if err := cmd.Start(); err != nil {
		return err
	}
	h.exited = make(chan struct{})
	go func() {
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			h.exit = err
		}
		printing.Close()
	}()
	go func() {
		defer close(h.exited)
		relayLog(printed, log)
	}()
	return nil
}

// relayLog passes on what the FMU logs and prints.
func relayLog(printed io.Reader, log zerolog.Logger) {
	lines := bufio.NewReaderSize(printed, 64<<10)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		text, entry := wire.CutLog(line)
		if len(text) > 0 {
			log.Info().Bytes("text", text).Msg("the FMU prints")
		}
		if entry == nil {
			continue
		}
		level := zerolog.InfoLevel
		if entry.Status >= wire.FMIError {
			level = zerolog.ErrorLevel
		} else if entry.Status > wire.FMIOK {
			level = zerolog.WarnLevel
		}
		log.WithLevel(level).Str("category", entry.Category).Str("text", entry.Text).Msg("the FMU logs")
	}
}

func (h *helper) send(r *wire.Request) {
	h.message = r.Append(h.message[:0])
	_ = h.requests.Send(h.message) // If the helper has gone, the reply says how.
}

// A crash is the end of a helper that gave no reason.
type crash struct{ how string }

func (c crash) Error() string { return "it crashed (" + c.how + ")" }

// receive returns the next reply's values, and whether the FMU asks to end the simulation.
func (h *helper) receive() (values []byte, ended bool, err error) {
	reply, err := h.replies.Receive()
	if err != nil || len(reply) == 0 {
		h.await()
		return nil, false, h.crash()
	}
	if wire.Status(reply[0]) == wire.Failed {
		return nil, false, errors.New(string(reply[1:]))
	}
	return reply[1:], wire.Status(reply[0]) == wire.Ended, nil
}

// crash is for a helper that has exited.
func (h *helper) crash() error {
	if h.exit == nil {
		return crash{"exit status 0"}
	}
	return crash{h.exit.Error()}
}

// await waits for the helper to exit, and kills it if it does not.
func (h *helper) await() {
	defer time.AfterFunc(exitWait, h.kill).Stop()
	<-h.exited
}

// end lets the FMU terminate, which is when many write their files.
func (h *helper) end() error {
	defer h.close()
	h.send(&wire.Request{Op: wire.End})
	for {
		// Replies to the rest of a batch may come first.
		_, _, err := h.receive()
		if _, exited := errors.AsType[crash](err); exited && h.exit == nil {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// close kills the helper if it is still there. It may be called again.
func (h *helper) close() {
	h.kill()
	<-h.exited
	for _, pipe := range h.pipes {
		pipe.Close()
	}
}
