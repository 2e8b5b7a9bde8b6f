package propclient

import (
	"bufio"
	"context"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/fgtime/fgtime/props"
)

// missedPath is where fgtime's telnet server counts the pushes that it dropped.
const missedPath = "/sim/time/telnet/missed"

func (t *telnet) Watch(ctx context.Context, paths []string, report func(Change) error) error {
	// Subscribing would make a missing node.
	commands := "data\r\n"
	for _, path := range paths {
		n, err := t.Get(ctx, path, 0)
		if err != nil {
			return err
		}
		commands += "subscribe " + n.Path + "\r\n"
	}
	// Pushes get a connection of their own, so that they cannot mix with replies.
	pushes, err := dialTelnet(ctx, t.target)
	if err != nil {
		return err
	}
	defer pushes.Close()
	defer context.AfterFunc(ctx, func() { pushes.Close() })()
	lines := bufio.NewScanner(pushes.conn)
	lines.Buffer(nil, maxReply)
	next := func() (string, error) {
		if lines.Scan() {
			return lines.Text(), nil
		} else if lines.Err() != nil {
			return "", t.target.failure(ctx, lines.Err())
		}
		return "", t.target.failure(ctx, io.EOF)
	}

	_ = pushes.conn.SetDeadline(time.Now().Add(t.target.Timeout)) // A closed connection fails the write.
	if _, err := io.WriteString(pushes.conn, commands+"pwd\r\n"); err != nil {
		return t.target.failure(ctx, err)
	}
	for line := ""; line != "/"; {
		if line, err = next(); err != nil {
			return err
		}
		// FlightGear refuses its tied properties.
		if strings.HasPrefix(line, "Error:") || refusal(line) != nil {
			pushes.Close()
			return Poll(ctx, t, paths, fallbackPeriod, report)
		}
	}
	_ = pushes.conn.SetDeadline(time.Time{}) // A closed connection fails the read.

	// Reading after subscribing may show a change twice, but loses none.
	nodes, err := Values(ctx, t, paths)
	if err != nil {
		return err
	}
	types := map[string]props.Type{}
	for _, n := range nodes {
		if types[n.Path] = n.Value.Type(); n.Value.Type() != props.None {
			if err := report(Change{Path: n.Path, Value: n.Value}); err != nil {
				return err
			}
		}
	}
	for {
		line, err := next()
		if err != nil {
			return err
		}
		if change, ok := parsePush(line, types); ok {
			if err := report(change); err != nil {
				return err
			}
		}
	}
}

func parsePush(line string, types map[string]props.Type) (Change, bool) {
	path, text, ok := strings.Cut(line, "=")
	if !ok || !strings.HasPrefix(path, "/") {
		return Change{}, false
	}
	if path == missedPath {
		missed, err := strconv.Atoi(text)
		return Change{Missed: missed}, err == nil
	}
	// A push names no type. Take the last one known, or a double, if the text fits it.
	if typ := types[path]; typ != props.None {
		for _, typ := range []props.Type{typ, props.Double} {
			if v := props.Untyped(text).As(typ); v.Text() == text {
				return Change{Path: path, Value: v}, true
			}
		}
	}
	return Change{Path: path, Value: props.Untyped(text)}, true
}
