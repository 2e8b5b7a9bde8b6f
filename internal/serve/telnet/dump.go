package telnet

import (
	"encoding/xml"
	"strconv"

	"github.com/fgtime/fgtime/props"
)

// dump writes what is below a node, or a leaf itself, at one moment and in full precision.
func (s *shell) dump(args []string) error {
	n, err := s.find(args)
	if err != nil {
		return err
	}
	top := n.Snapshot(props.MaxDepth)
	nodes := top.Children
	if len(nodes) == 0 && top.Value.Type() != props.None {
		nodes = []props.Snapshot{top}
	}
	s.print("<?xml version=\"1.0\"?>\n\n<PropertyList>\n")
	s.elements(nodes, "  ")
	s.print("</PropertyList>\n\r\n")
	return nil
}

func (s *shell) elements(siblings []props.Snapshot, indent string) {
	named := map[string]int{}
	for _, n := range siblings {
		named[n.Node.Name()]++
	}
	for _, n := range siblings {
		name, typ := n.Node.Name(), n.Value.Type()
		// A node with a value and children takes two elements, which the index joins.
		open := indent + "<" + name
		if n.Node.Index() > 0 || named[name] > 1 || typ != props.None && len(n.Children) > 0 {
			open += ` n="` + strconv.Itoa(n.Node.Index()) + `"`
		}
		if typ != props.None {
			s.print(open)
			if typ != props.Unspecified {
				s.print(` type="`, typ.String(), `"`)
			}
			s.print(">")
			_ = xml.EscapeText(s.out, []byte(n.Value.String())) // Flush reports it.
			s.print("</", name, ">\n")
		}
		if len(n.Children) > 0 {
			s.print(open, ">\n")
			s.elements(n.Children, indent+"  ")
			s.print(indent, "</", name, ">\n")
		} else if typ == props.None {
			s.print(open, "/>\n")
		}
	}
}
