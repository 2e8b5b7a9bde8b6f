package telnet

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// missedPath reports dropped pushes. The notice looks like a push, so that a script
// written for FlightGear ignores it.
const missedPath = "/sim/time/telnet/missed"

// changeSubscription has errors of its own form, as in FlightGear.
func (s *shell) changeSubscription(command string, args []string) {
	if len(args) != 1 {
		s.reply("Error:Wrong argument count for:", command)
		return
	}
	path, err := props.Resolve(s.dir, args[0])
	switch {
	case err != nil:
	case command == "subscribe":
		s.reply("subscribe ", args[0])
		err = s.subscribe(path)
	default:
		delete(s.subscribed, path)
		s.subscription.Unwatch(path)
	}
	if err != nil {
		s.reply("Error:", err.Error())
	}
}

func (s *shell) subscribe(path string) error {
	if !s.subscribed[path] && len(s.subscribed) >= maxSubscriptions {
		return fmt.Errorf("%w of %d subscriptions", props.ErrLimit, maxSubscriptions)
	}
	switch _, err := s.tree.Find(path); {
	case err == nil:
	case strings.HasPrefix(path, "/sim/time/"):
		// Do not create a clock that fgtime lacks, such as gmt: its subscriber would wait for ever.
		return err
	case !s.readOnly:
		if err := s.writer.Apply(props.Write{Path: path}); err != nil {
			return err
		}
	}
	s.subscribed[path] = true
	return s.subscription.Watch(path, true)
}

// push sends the changes so far, in order. If this client wrote one node several times in
// one batch of commands, it gets back only the last value, as from FlightGear.
func (s *shell) push() {
	defer clear(s.written)
	if len(s.subscribed) == 0 && len(s.subscription.Ready()) == 0 {
		return
	}
	spare := s.spares.Get().(*[]props.Change)
	changes, missed := s.subscription.Take(*spare)
	defer func() {
		clear(changes)
		*spare = changes[:0]
		s.spares.Put(spare)
	}()
	if missed > 0 {
		s.health.Dropped.Add(int64(missed))
		s.reply(missedPath, "=", strconv.Itoa(missed))
	}
	for i := len(changes) - 1; i >= 0 && len(s.written) > 0; i-- {
		n := changes[i].Node
		if isLast, own := s.written[n]; isLast {
			s.written[n] = false
		} else if own {
			changes[i].Node = nil
		}
	}
	var sent int64
	for _, c := range changes {
		if c.Node != nil {
			s.print(c.Node.Path(), "=")
			s.reply(c.Value.Text())
			sent++
		}
	}
	s.health.Sent.Add(sent)
}
