package jsbsim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/process"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	starting = "it is starting, and does not listen yet; its model needs an <input> with this port"
	// exitWait is how long JSBSim has to end by itself, before it is killed.
	exitWait = time.Second
	// greetingWait is how long JSBSim has to greet, once it listens.
	greetingWait = 5 * time.Second
)

// JSBSim hangs if a client connects in the instant in which it starts to listen.
var errUngreeted = errors.New("JSBSim listens but does not greet, so it is started again")

var commandWord = regexp.MustCompile(`(?:[^\s"]|"[^"]*")+`)

// splitCommand splits at white space outside double quotes. No shell is involved.
func splitCommand(text string) []string {
	words := commandWord.FindAllString(text, -1)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, `"`, "")
	}
	return words
}

func checkCommand(v props.Value) (props.Value, error) {
	if strings.Count(v.String(), `"`)%2 != 0 {
		return v, errors.New("a double quote is not closed")
	}
	return props.Of(strings.TrimSpace(v.String())), nil
}

// keepStarting gives each run a JSBSim process of its own.
func (d *driver) keepStarting(ending context.Context) {
	for ending.Err() == nil {
		err := d.startAndUse(ending)
		if errors.Is(err, errUngreeted) {
			d.env.Log.Warn().Str("address", d.address).Msg(err.Error())
			continue
		}
		if _, isCoarse := errors.AsType[coarse](err); isCoarse || errors.Is(err, errReset) || ending.Err() != nil {
			continue
		}
		d.giveUp()
		d.goDown(err)
		d.awaitReset(ending)
	}
}

func (d *driver) startAndUse(ending context.Context) error {
	d.health.Set(outlet.Waiting, starting)
	args, added := slices.Clone(d.command[1:]), ""
	// The file is added only if the model needs it, since a JSBSim behind ssh cannot read it.
	if d.fineParts != nil {
		file, err := writeFineParts(d.fineParts)
		if err != nil {
			return faultf("--jsbsim-command: %w", err)
		}
		defer os.Remove(file)
		args, added = append(args, "--logdirectivefile="+file), file
	}
	var output tail
	child, err := process.Start(exec.Command(d.command[0], args...), process.Options{Lines: output.add})
	if err != nil {
		return faultf("--jsbsim-command: cannot start %q: %w", d.command[0], err)
	}
	conn, err := d.dialStarting(ending, child)
	listened := err == nil
	if listened {
		_ = os.Remove(added) // JSBSim has read it, and a session that is killed should leave nothing.
		err = d.useIfGreeted(ending, conn)
		// Asking also reaches a JSBSim behind a script or ssh, and lets it close its files.
		_ = conn.SetDeadline(time.Now().Add(exitWait))
		_, _ = io.WriteString(conn, "set simulation/terminate 1\n") // If it cannot be asked, it is killed.
		child.ExitsWithin(exitWait)
		conn.Close()
	}
	child.Kill() // It has usually ended.
	status := child.Wait()
	_, faulty := errors.AsType[fault](err)
	_, isCoarse := errors.AsType[coarse](err)
	if faulty || isCoarse || errors.Is(err, errReset) || errors.Is(err, errUngreeted) {
		return err
	}
	ended := fmt.Sprintf("JSBSim ended (%v); its last words were %q", status, strings.Join(output, " "))
	if !listened && added != "" {
		return faultf("%s. It was given --logdirectivefile, because %v", ended, d.fineParts)
	}
	return faultf("%s", ended)
}

func (d *driver) useIfGreeted(ending context.Context, conn net.Conn) error {
	c := newConsole(conn)
	// On a closed socket the deadlines fail, and use reports that.
	_ = conn.SetReadDeadline(time.Now().Add(greetingWait))
	if errors.Is(c.fill(), os.ErrDeadlineExceeded) {
		setLinger(conn, 0)
		return errUngreeted
	}
	_ = conn.SetReadDeadline(time.Time{})
	return d.use(ending, c)
}

// dialStarting connects as soon as a JSBSim that is loading its model listens.
func (d *driver) dialStarting(ending context.Context, child *process.Child) (net.Conn, error) {
	dialer := net.Dialer{Timeout: time.Second}
	for {
		conn, err := dialer.DialContext(ending, "tcp", d.address)
		if err == nil || ending.Err() != nil || child.ExitsWithin(5*time.Millisecond) {
			return conn, err
		}
	}
}

// awaitReset waits for the next run. To start JSBSim again sooner would move the aircraft in mid-run.
func (d *driver) awaitReset(ending context.Context) {
	failed, _ := d.env.Frames.Newest()
	for netio.Sleep(ending, feature.PollPeriod) {
		if f, _ := d.env.Frames.Newest(); f.Run != failed.Run {
			return
		}
	}
}

// A tail keeps the last three lines of a program's output that are not blank.
type tail []string

var colourCode = regexp.MustCompile(`\x1b\[\d+m`)

func (t *tail) add(line []byte) {
	if words := strings.Fields(colourCode.ReplaceAllString(string(line), "")); len(words) > 0 {
		*t = append((*t)[max(0, len(*t)-2):], fmt.Sprintf("%.300s", strings.Join(words, " ")))
	}
}
