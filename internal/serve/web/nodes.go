package web

import (
	"io"
	"net/http"
	"strings"

	"github.com/fgtime/fgtime/internal/serve/commands"
	"github.com/fgtime/fgtime/props"
)

func (s *server) nodeAt(r *http.Request) (*props.Node, error) {
	return s.env.Tree.Find(strings.TrimPrefix(r.URL.Path, "/json"))
}

func (s *server) getNode(w http.ResponseWriter, r *http.Request) error {
	n, err := s.nodeAt(r)
	if err != nil {
		return err
	}
	depth, err := wholeNumber(r, "d", 1, 0)
	if err != nil {
		return err
	}
	e := encoder{out: w, indent: r.URL.Query().Get("i") == "y"}
	if r.URL.Query().Get("t") == "y" {
		e.ts = s.elapsed.Value()
	}
	snapshot := n.Snapshot(int(max(1, min(depth, props.MaxDepth))))
	w.Header().Set("Content-Type", jsonType)
	e.node(&snapshot, 0)
	e.flush()
	return nil
}

func (s *server) postNode(w http.ResponseWriter, r *http.Request) error {
	n, err := s.nodeAt(r)
	if err != nil {
		return err
	}
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	var p posted
	if err := s.decode(body, &p); err != nil {
		return err
	}
	writes, err := p.writesAt(s.env.Tree, n.Path())
	if err != nil {
		return err
	}
	if err := s.writer.Apply(writes...); err != nil {
		return err
	}
	w.Header().Set("Content-Type", jsonType)
	_, _ = io.WriteString(w, "{}") // The write is done, even if this reply is lost.
	return nil
}

// runCommand takes only POST, unlike FlightGear, because any web page can send a GET through an image tag.
func (s *server) runCommand(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	var p posted
	if len(body) > 0 {
		if err := s.decode(body, &p); err != nil {
			return err
		}
	}
	if err := s.run(r.URL.Query().Get("value"), p.Children); err != nil {
		return err
	}
	_, _ = io.WriteString(w, "ok.") // As above.
	return nil
}

func (s *server) run(name string, children []posted) error {
	if name == "" {
		return badRequest("the name of the command to run is missing")
	}
	args, err := argsOf(children)
	if err != nil {
		return err
	}
	return commands.Run(s.writer, name, args)
}

func (s *server) decode(text []byte, into any) error {
	err := decode(text, into)
	if err != nil {
		s.health.Malformed.Add(1)
	}
	return err
}
