package telnet

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// find returns the node that the first argument names, or else the current one.
func (s *shell) find(args []string) (*props.Node, error) {
	typed := "."
	if len(args) > 0 {
		typed = args[0]
	}
	path, err := props.Resolve(s.dir, typed)
	if err != nil {
		return nil, err
	}
	n, err := s.tree.Find(path)
	if err != nil {
		return nil, missing(typed)
	}
	return n, nil
}

// A missing node is named as the client typed it.
type missing string

func (m missing) Error() string { return fmt.Sprintf("node '%s' not found", string(m)) }

func (s *shell) get(args []string) error {
	if len(args) == 0 {
		return nil
	}
	text, typ := "", "unknown"
	if n, err := s.find(args); err == nil {
		v := n.Value()
		text, typ = v.Text(), v.Type().String()
	} else if _, absent := errors.AsType[missing](err); !absent {
		return err
	}
	if s.dataMode {
		s.reply(text)
	} else {
		s.reply(args[0], " = '", text, "' (", typ, ")")
	}
	return nil
}

func (s *shell) list(args []string) error {
	n, err := s.find(args)
	if err != nil {
		return err
	}
	for _, child := range n.Snapshot(1).Children {
		path := child.Node.Path()
		switch name := path[strings.LastIndexByte(path, '/')+1:]; {
		case child.NumChildren > 0:
			s.reply(name, "/")
		case s.dataMode:
			s.reply(name)
		default:
			s.reply(name, " =\t'", child.Value.Text(), "'\t(", child.Value.Type().String(), ")")
		}
	}
	return nil
}

// listForPrograms is FlightGear 2024's ls2: a child's number of children, name, index, type and value.
func (s *shell) listForPrograms(args []string) error {
	n, err := s.find(args)
	if err != nil {
		return err
	}
	for _, child := range n.Snapshot(1).Children {
		text := child.Value.Text()
		if child.Value.Type() == props.Double {
			text = child.Value.String() // Every digit, as a clock needs.
		}
		s.reply(fmt.Sprint(child.NumChildren, " ", child.Node.Name(), " ", child.Node.Index(), " ",
			child.Value.Type().String(), " ", text))
	}
	return nil
}

func (s *shell) changeDir(args []string) error {
	n, err := s.find(args)
	if err == nil {
		s.dir = n.Path()
	}
	return err
}
