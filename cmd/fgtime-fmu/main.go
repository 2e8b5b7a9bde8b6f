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
	conn, err := inheritedPipes(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "fgtime-fmu is a helper that fgtime starts. To step an FMU: fgtime run --fmu FILE")
		os.Exit(2)
	}
	// Ctrl-C and service managers signal every process, but the FMU must finish the steps that are due.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	setup, err := readSetup(conn)
	if err != nil {
		_ = fail(conn, err) // There is nobody else to tell.
		os.Exit(1)
	}
	go endWithParent(setup.Folder)
	if err := serve(conn, setup); err != nil {
		if fail(conn, err) != nil {
			select {} // fgtime has gone, and endWithParent is about to exit.
		}
		os.Exit(1)
	}
}

func fail(conn *wire.Conn, err error) error {
	flushPrinted()
	return conn.Send(append([]byte{byte(wire.Failed)}, err.Error()...))
}

// endWithParent cleans up and exits if fgtime is killed, even while the FMU is stuck in a step.
// fgtime holds this program's standard input open, and never writes to it.
func endWithParent(folder string) {
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = os.RemoveAll(folder) // There is nobody left to tell.
	os.Exit(1)
}

// inheritedPipes opens the pipes of the protocol. The standard streams are the FMU's to print on.
func inheritedPipes(args []string) (*wire.Conn, error) {
	if len(args) != 2 {
		return nil, os.ErrInvalid
	}
	in, errIn := strconv.ParseUint(args[0], 10, 64)
	out, errOut := strconv.ParseUint(args[1], 10, 64)
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	return wire.NewConn(adopt(uintptr(in)), adopt(uintptr(out))), nil
}

func readSetup(conn *wire.Conn) (*wire.Setup, error) {
	message, err := conn.Receive()
	if err != nil {
		return nil, err
	}
	var setup wire.Setup
	if err := json.Unmarshal(message, &setup); err != nil || setup.Protocol != wire.Protocol {
		return nil, errors.New("fgtime and fgtime-fmu are of different releases: install both again")
	}
	return &setup, nil
}

func serve(conn *wire.Conn, setup *wire.Setup) error {
	m, err := load(setup)
	if err != nil {
		return err
	}
	var request wire.Request
	for request.Op != wire.End {
		message, err := conn.Receive()
		if err != nil {
			return err
		}
		if err := request.Parse(message); err != nil {
			return err
		}
		if err := m.do(&request, conn); err != nil {
			return err
		}
		flushPrinted()
	}
	return nil
}
