// Command fgtime-fmu loads one FMU for fgtime, which starts and ends it.
//
// An FMU is a native library. Loading it here keeps fgtime static, and keeps the FMU's crash from ending the session.
// The arguments are the descriptors of the pipes for requests and replies.
package main

import (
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
	setup, mailbox, err := meet(requests, replies)
	if err != nil {
		_ = wire.Send(replies, failure(err)) // There is nobody else to tell.
		os.Exit(1)
	}
	go endWithParent(setup.Folder)
	_ = wire.Send(replies, []byte{byte(wire.OK)}) // If fgtime has gone, the mailbox says so.
	if err := serve(mailbox, setup); err != nil {
		if errors.Is(err, io.EOF) || mailbox.Post(failure(err)) != nil {
			select {} // fgtime has gone, and endWithParent is about to exit.
		}
		os.Exit(1)
	}
}

func failure(err error) []byte {
	flushPrinted()
	return append([]byte{byte(wire.Failed)}, err.Error()...)
}

// endWithParent cleans up and exits if fgtime is killed, even while the FMU is stuck in a step.
// fgtime holds this program's standard input open, and never writes to it.
func endWithParent(folder string) {
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = os.RemoveAll(folder) // There is nobody left to tell.
	os.Exit(1)
}

// inheritedPipes opens the pipes of the protocol. The standard streams are the FMU's to print on.
func inheritedPipes(args []string) (requests, replies *os.File, err error) {
	if len(args) != 2 {
		return nil, nil, os.ErrInvalid
	}
	in, errIn := strconv.ParseUint(args[0], 10, 64)
	out, errOut := strconv.ParseUint(args[1], 10, 64)
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, nil, err
	}
	return adopt(uintptr(in)), adopt(uintptr(out)), nil
}

// meet reads the setup, and opens the mailbox.
func meet(requests, replies *os.File) (*wire.Setup, *wire.Mailbox, error) {
	message, err := wire.Receive(requests)
	if err != nil {
		return nil, nil, err
	}
	var setup wire.Setup
	if err := json.Unmarshal(message, &setup); err != nil || setup.Protocol != wire.Protocol {
		return nil, nil, errors.New("fgtime and fgtime-fmu are of different releases: install both again")
	}
	mailbox, err := wire.OpenMailbox(setup.Folder, requests, replies)
	return &setup, mailbox, err
}

func serve(mailbox *wire.Mailbox, setup *wire.Setup) error {
	m, err := load(setup, mailbox)
	if err != nil {
		return err
	}
	var request wire.Request
	for request.Op != wire.End {
		mailbox.Wake()
		flushPrinted()
		message, err := mailbox.Receive()
		if err != nil {
			return err
		}
		if err := request.Parse(message); err != nil {
			return err
		}
		mailbox.Poller.On = request.Frame != 0
		mailbox.Rhythm.Beat(request.Frame)
		if err := m.do(&request); err != nil {
			return err
		}
	}
	flushPrinted()
	return nil
}
