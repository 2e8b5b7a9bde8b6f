package feature

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/props"
)

// Reads notes files that no output may replace, beside those of settings. Call it from a Start.
func (e *Env) Reads(paths ...string) { e.inputs = append(e.inputs, paths...) }

// Inputs returns the files that were given to [Env.Reads].
func (e *Env) Inputs() []string { return e.inputs }

// CheckOutput refuses an output that is one of inputs, or the file of a setting other than the flag own.
func CheckOutput(tree *props.Tree, path, own string, inputs ...string) error {
	for _, spec := range tree.Specs() {
		if !spec.File || spec.Flag == own {
			continue
		}
		if file := tree.Get(spec.Path).String(); file != "" && files.SameFile(path, file) {
			return fmt.Errorf("%s is both an output and the file of --%s", path, spec.Flag)
		}
	}
	if slices.ContainsFunc(inputs, func(input string) bool { return files.SameFile(path, input) }) {
		return fmt.Errorf("%s is both an input and an output", path)
	}
	return nil
}

// CheckCreate returns the error that [Env.Create] would return for a file, and changes nothing.
func (e *Env) CheckCreate(pattern string, overwrite bool) error {
	path := e.OutputName(pattern)
	if word := placeholder.FindString(path); word != "" {
		e.Log.Warn().Str("file", pattern).Msg(word + " is kept as it is; an output's name takes {member} and {time}")
	}
	// Opening a pipe or a device could disturb whoever is at its other end.
	if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	file, err := e.Create(path, overwrite)
	if err != nil {
		return err
	}
	return file.Close()
}

// OutputName is the function [OutputName] for this session, at this time.
func (e *Env) OutputName(pattern string) string {
	return OutputName(pattern, e.Standing().Member, e.Clock.Now().Time())
}

// Create is [files.Create], where "-" is stdout. The session ends when stdout's reader leaves.
// Call it from a Start, with the result of [Env.OutputName].
func (e *Env) Create(path string, overwrite bool) (io.WriteCloser, error) {
	if path == "-" {
		if e.stdoutTaken {
			return nil, errors.New("two outputs go to stdout (-), which would mix their records; give one a file")
		}
		e.stdoutTaken = true
		return files.UntilUnread(e.Stdout, func() { e.Stop(nil) }), nil
	}
	if err := CheckOutput(e.Tree, path, "", e.inputs...); err != nil {
		return nil, err
	}
	return files.Create(path, overwrite)
}

// KeepWarm brings the kernel's path for sending TCP, or else UDP, into the caches before each frame that needs it.
func (e *Env) KeepWarm(tcp bool, needed func() bool) {
	warmer, err := netio.NewWarmer(tcp)
	if err != nil {
		return // Packets then leave a little later.
	}
	e.Defer(warmer.Close)
	e.TM.Warm(func() {
		if e.WarmUp.Get() && needed() {
			warmer.Warm()
		}
	})
}

// DialUDP is [outlet.UDP] for the frame goroutine, with the kernel's send path kept warm.
func (e *Env) DialUDP(addr string, health *outlet.Health, listeners ...*net.UDPConn) (outlet.Outlet, error) {
	e.warmUDP.Do(func() { e.KeepWarm(false, func() bool { return true }) })
	return outlet.UDP(addr, health, listeners...)
}
