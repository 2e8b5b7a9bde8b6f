package web

import (
	"net/http"

	"github.com/fgtime/fgtime/internal/feature"
)

// inTurn makes a handler wait for its turn, so that clients together use at most one core.
// Use it for handlers whose work grows with the tree.
func (s *server) inTurn(h handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		s.env.Turn.Lock()
		defer s.env.Turn.Unlock()
		return h(turnWriter{w, &s.env.Turn}, r)
	}
}

// A turnWriter gives up the turn while the client reads.
type turnWriter struct {
	http.ResponseWriter
	turn *feature.Turn
}

func (w turnWriter) Write(p []byte) (n int, err error) {
	w.turn.Aside(func() { n, err = w.ResponseWriter.Write(p) })
	return n, err
}
