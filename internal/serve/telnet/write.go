package telnet

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/serve/commands"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

var errReadOnly = errors.New("read-only: this address is beyond loopback, and the session has no --telnet-allow-writes")

// write sets the node at a path as it was typed, and returns what it holds then.
func (s *shell) write(typed string, v props.Value) (props.Value, error) {
	path, err := props.Resolve(s.dir, typed)
	if err != nil {
		return v, err
	}
	if s.readOnly {
		return v, errReadOnly
	}
	_, absent := s.tree.Find(path)
	// FlightGear silently ignores a write to a locked node.
	if err := s.writer.Apply(props.Write{Path: path, Value: v}); err != nil && !errors.Is(err, props.ErrLocked) {
		return v, err
	}
	n, err := s.tree.Find(path)
	if err != nil {
		return v, err
	}
	if absent != nil {
		s.noteTypo(path)
	}
	s.written[n] = true
	return n.Value(), nil
}

// noteTypo logs a likely misspelling of a setting, since the protocol has no warnings.
// The search is slow, so it runs only for paths under /sim/.
func (s *shell) noteTypo(path string) {
	if !strings.HasPrefix(strings.ToLower(path), "/sim/") {
		return
	}
	if meant := load.Suggest(s.tree, path); meant != "" {
		s.log.Warn().Msgf("a telnet client made %s, which is not a setting; did you mean %s?", path, meant)
	}
}

// declared reports whether a typed path is a setting or an output, which validates
// text itself. A plain node would read junk as 0.
func (s *shell) declared(args []string) bool {
	n, err := s.find(args)
	if err != nil {
		return false
	}
	_, declared := n.Spec()
	return declared
}

func (s *shell) setText(args []string) error {
	if len(args) == 0 {
		return nil
	}
	v, err := s.write(args[0], props.Of(strings.Join(args[1:], " ")))
	if err == nil {
		s.confirm(args[0], " = '", v.Text(), "' (", v.Type().String(), ")")
	}
	return err
}

func (s *shell) setNumber(args []string, typ props.Type) error {
	if len(args) != 2 {
		return errors.New("expected a path and one number")
	}
	v := props.Untyped(args[1])
	if !s.declared(args) {
		v = v.As(typ)
	}
	v, err := s.write(args[0], v)
	if err == nil {
		s.confirm(args[0], " ", args[1], " (", v.Type().String(), ")")
	}
	return err
}

func (s *shell) setBool(args []string) error {
	if len(args) != 2 {
		return errors.New("expected a path and true or false")
	}
	on := args[1] == "true" || args[1] == "1"
	if !on && args[1] != "false" && args[1] != "0" {
		// FlightGear changes nothing, and leaves the value out of its reply.
		n, err := s.find(args)
		if err != nil || s.declared(args) {
			return fmt.Errorf("%.40s is not true, false, 1 or 0", args[1])
		}
		s.confirm(args[0], " (", n.Value().Type().String(), ")")
		return nil
	}
	word := " False "
	if on {
		word = " True "
	}
	v, err := s.write(args[0], props.Of(on))
	if err == nil {
		s.confirm(args[0], word, " (", v.Type().String(), ")")
	}
	return err
}

func (s *shell) remove(args []string) error {
	if len(args) < 2 || len(args) > 3 || strings.Contains(args[1], "/") || strings.HasPrefix(args[1], ".") {
		return errors.New("expected a path, the name of its child and at most an index")
	}
	child := args[1]
	if len(args) == 3 {
		child += "[" + args[2] + "]"
	}
	path, err := props.Resolve(s.dir, args[0]+"/"+child)
	if err != nil {
		return err
	}
	if s.readOnly {
		return errReadOnly
	}
	if err := s.writer.Apply(props.Write{Path: path, Remove: true}); err != nil && !errors.Is(err, props.ErrNotFound) {
		return err
	}
	s.confirm("Delete ", args[0], args[1])
	return nil
}

func (s *shell) run(args []string) error {
	if len(args) == 0 {
		s.confirm("no command specified")
		return nil
	}
	if s.readOnly {
		return errReadOnly
	}
	named, err := commandArgs(args[1:])
	if err == nil {
		err = commands.Run(s.writer, args[0], named)
	}
	if err != nil {
		s.log.Warn().Err(err).Msg("a telnet client's command failed")
		s.confirm("*failed*")
		return nil
	}
	s.confirm("<completed>")
	return nil
}

// commandArgs gives a repeated key the next index.
func commandArgs(words []string) (commands.Args, error) {
	args, seen := commands.Args{}, map[string]int{}
	for _, word := range words {
		key, text, ok := strings.Cut(word, "=")
		if !ok {
			return nil, fmt.Errorf("%.40q is not KEY=VALUE", word)
		}
		key = strings.TrimSuffix(key, "[0]")
		seen[key]++
		if seen[key] > 1 {
			key += "[" + strconv.Itoa(seen[key]-1) + "]"
		}
		args[key] = props.Of(text)
	}
	return args, nil
}
