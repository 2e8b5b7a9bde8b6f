package fmu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/process"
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
	mailbox *wire.Mailbox
	// The pipes carry the setup and the greeting, and then wake the ends of the mailbox.
	requests, replies *os.File
	message           []byte
	child             *process.Child
	kill              context.CancelFunc
	// exited is closed once the process has ended.
	exited <-chan struct{}
	// printed is the last line that the FMU has printed. It may be read once the child has been waited for.
	printed string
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
	h := &helper{requests: requests, replies: replies}
	if h.mailbox, err = wire.MakeMailbox(setup.Folder, replies, requests); err != nil {
		return nil, errors.Join(err, requests.Close(), replies.Close())
	}
	cmd := exec.Command(program)
	cmd.Env = withLibraries(cmd.Environ(), filepath.Dir(setup.Library))
	// The helper takes the end of its standard input as the end of fgtime, and then removes the FMU's files.
	if _, err = cmd.StdinPipe(); err == nil {
		h.child, err = process.Start(cmd, process.Options{
			Pipes: []*os.File{theirRequests, theirReplies}, Lines: func(line []byte) { h.relayLog(line, log) },
			Outlives: runtime.GOOS == "windows", // A job's end would leave it no time for that.
		})
	}
	if err != nil {
		h.release()
		return nil, err
	}
	ctx, h.kill = context.WithCancel(ctx)
	context.AfterFunc(ctx, h.child.Kill)
	h.exited = h.child.Exited()
	message, _ := json.Marshal(setup) // Only a tolerance that is no number could fail, and the helper then says so.
	_ = wire.Send(requests, message)  // If the helper has gone, the greeting says how.
	return h, nil
}

// withLibraries has Linux find the libraries that an FMU brings in a folder, if the user's own path has not got them.
func withLibraries(environment []string, folder string) []string {
	if _, err := os.Stat(filepath.Join(folder, "libc.so.6")); err == nil {
		return environment // The helper itself would load that one, and crash.
	}
	const variable = "LD_LIBRARY_PATH"
	return append(environment, variable+"="+strings.TrimPrefix(os.Getenv(variable)+":"+folder, ":"))
}

// relayLog passes on a line that the FMU logs or prints.
func (h *helper) relayLog(line []byte, log zerolog.Logger) {
	text, entry := wire.CutLog(line)
	if len(text) > 0 {
		h.printed = fmt.Sprintf("%.300s", text)
		log.Info().Bytes("text", text).Msg("the FMU prints")
	}
	if entry == nil {
		return
	}
	level := zerolog.InfoLevel
	if entry.Status >= wire.FMIError {
		level = zerolog.ErrorLevel
	} else if entry.Status > wire.FMIOK {
		level = zerolog.WarnLevel
	}
	log.WithLevel(level).Str("category", entry.Category).Str("text", entry.Text).Msg("the FMU logs")
}

func (h *helper) send(r *wire.Request) {
	h.message = r.Append(h.message[:0])
	h.mailbox.Send(h.message)
}

// A crash is the end of a helper that gave no reason.
type crash struct {
	how process.Status
	// lastWords often are the cause: a failed assertion, or a function that no library has.
	lastWords string
}

func (c crash) Error() string {
	if c.lastWords == "" {
		return fmt.Sprintf("it crashed (%v)", c.how)
	}
	return fmt.Sprintf("it crashed (%v); its last words were %q", c.how, c.lastWords)
}

// awaitGreeting returns once the helper has opened the mailbox.
func (h *helper) awaitGreeting() error {
	_, _, err := h.read(wire.Receive(h.replies))
	return err
}

// receive returns the next reply's values, and whether the FMU asks to end the simulation.
func (h *helper) receive() (values []byte, ended bool, err error) { return h.read(h.mailbox.Receive()) }

func (h *helper) read(reply []byte, broken error) (values []byte, ended bool, err error) {
	if broken != nil || len(reply) == 0 {
		return nil, false, h.crash()
	}
	if wire.Status(reply[0]) == wire.Failed {
		return nil, false, errors.New(string(reply[1:]))
	}
	return reply[1:], wire.Status(reply[0]) == wire.Ended, nil
}

// crash waits for the helper to exit, and kills it if it does not.
func (h *helper) crash() error {
	if !h.child.ExitsWithin(exitWait) {
		h.kill()
	}
	how := h.child.Wait()
	return crash{how, h.printed}
}

// end lets the FMU terminate, which is when many write their files.
func (h *helper) end() error {
	defer h.close()
	h.send(&wire.Request{Op: wire.End})
	for {
		// Replies to the rest of a batch may come first.
		_, _, err := h.receive()
		if end, exited := errors.AsType[crash](err); exited && end.how.Code == 0 {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// close kills the helper if it is still there. It may be called again.
func (h *helper) close() {
	h.kill()
	h.child.Wait()
	h.release()
}

func (h *helper) release() {
	h.mailbox.Close()
	h.requests.Close()
	h.replies.Close()
}
