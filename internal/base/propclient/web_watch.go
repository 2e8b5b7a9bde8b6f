package propclient

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/fgtime/fgtime/props"
)

// listenersAtOnce keeps a command well below any server's limit on a message.
const listenersAtOnce = 64

func (w *web) Watch(ctx context.Context, paths []string, report func(Change) error) error {
	nodes, err := Values(ctx, w, paths)
	if err != nil {
		return err
	}
	// FlightGear's listeners drop most changes, and all while it is paused.
	if w.flightGear {
		return Poll(ctx, w, paths, fallbackPeriod, report)
	}
	limited, cancel := context.WithTimeout(ctx, w.target.Timeout)
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: w.http, HTTPHeader: w.header()}
	//nolint:bodyclose // The library owns the body.
	conn, _, err := websocket.Dial(limited, w.target.HTTP+"/PropertyListener", options)
	if err != nil {
		return w.target.failure(ctx, err)
	}
	defer conn.CloseNow() //nolint:errcheck // The watch is over either way.
	conn.SetReadLimit(maxReply)

	// A listener covers one node, and starts with its present value.
	for some := range slices.Chunk(nodes, listenersAtOnce) {
		var names []string
		for _, n := range some {
			names = append(names, n.Path)
		}
		if err := wsjson.Write(limited, conn, map[string]any{"command": "addListener", "nodes": names}); err != nil {
			return w.target.failure(ctx, err)
		}
	}
	for {
		_, text, err := conn.Read(ctx)
		if err != nil {
			return w.target.failure(ctx, err)
		}
		var message struct {
			jsonNode
			Missed int
			Error  string
		}
		switch err = json.Unmarshal(text, &message); {
		case err != nil:
			err = fmt.Errorf("%s: the message %.60q is not a property", w.target, text)
		case message.Missed > 0:
			err = report(Change{Missed: message.Missed})
		case message.Error != "":
			err = Refusal(message.Error)
		default:
			if n := message.node(); n.Value.Type() != props.None {
				err = report(Change{Path: n.Path, Value: n.Value})
			}
		}
		if err != nil {
			return err
		}
	}
}
