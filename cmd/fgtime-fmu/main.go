// Command fgtime-fmu loads one FMU for fgtime, which starts and ends it.
//
// An FMU is a native library. Loading it here keeps fgtime static, and keeps the FMU's crash from ending the session.
// The arguments are the descriptors of the pipes for requests and replies.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

// An FMU may keep state for each thread, and may need the main thread's large stack.
func init() { runtime.LockOSThread() }

func main() {
	requests, replies, err := inheritedPipes(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "fgtime-fmu is a helper that fgtime starts. To step an FMU: fgtime run --fmu FILE")
		os.Exit(2)
	}
	// Ctrl-C and service managers signal every process, but the FMU must finish the steps that are due.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	setup, err := readSetup(requests)
	if err != nil {
		_ = fail(replies, err) // There is nobody else to tell.
		os.Exit(1)
	}
	go endWithParent(setup.Folder)
	if err := serve(requests, replies, setup); err != nil {
		if fail(replies, err) != nil {
			select {} // fgtime has gone, and endWithParent is about to exit.
		}
		os.Exit(1)
	}
}

func fail(replies io.Writer, err error) error {
	flushPrinted()
	return wire.NewWriter(replies).Send(append([]byte{byte(wire.Failed)}, err.Error()...))
}

// endWithParent cleans up and exits if fgtime is killed, even while the FMU is stuck in a step.
// fgtime holds this program's standard input open, and never writes to it.
func endWithParent(folder string) {
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = os.RemoveAll(folder) // There is nobody left to tell.
	os.Exit(1)
}

// inheritedPipes opens the pipes of the protocol. The standard streams are the FMU's to print on.
func inheritedPipes(args []string) (requests *wire.Reader, replies io.Writer, err error) {
	if len(args) != 2 {
		return nil, nil, os.ErrInvalid
	}
	in, errIn := strconv.ParseUint(args[0], 10, 64)
	out, errOut := strconv.ParseUint(args[1], 10, 64)
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, nil, err
	}
	return wire.NewReader(adopt(uintptr(in))), adopt(uintptr(out)), nil
}

func readSetup(requests *wire.Reader) (*wire.Setup, error) {
	message, err := requests.Receive()
	if err != nil {
		return nil, err
	}
	var setup wire.Setup
	if err := json.Unmarshal(message, &setup); err != nil || setup.Protocol != wire.Protocol {
		return nil, errors.New("fgtime and fgtime-fmu are of different releases: install both again")
	}
	return &setup, nil
}

func serve(requests *wire.Reader, replies io.Writer, setup *wire.Setup) error {
	spool, err := wire.NewSpool(replies, setup.Folder)
	if err != nil {
		return err
	}
	defer spool.Close()
	m, err := load(setup, wire.NewWriter(spool))
	if err := cmp.Or(err, spool.Flush()); err != nil {
		return err
	}
	var request wire.Request
	for request.Op != wire.End {
		message, err := requests.Receive()
		if err != nil {
			return err
		}
		if err := request.Parse(message); err != nil {
			return err
		}
		failure := m.do(&request)
		if err := cmp.Or(spool.Flush(), failure); err != nil {
			return err
		}
		flushPrinted()
	}
	return nil
}
