package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/fgtime/fgtime/internal/serve/commands"
	"github.com/fgtime/fgtime/props"
)

// A failure is an error as a client gets it. It has no "path", which would make
// a FlightGear client take it for a node.
type failure struct {
	Text   string `json:"error"`
	Status int    `json:"status"`
}

func (f *failure) Error() string { return f.Text }

func fail(status int, format string, args ...any) error {
	return &failure{fmt.Sprintf(format, args...), status}
}

func badRequest(format string, args ...any) error {
	return fail(http.StatusBadRequest, format, args...)
}

func failureOf(err error) *failure {
	f := &failure{err.Error(), http.StatusBadRequest}
	switch known, ok := errors.AsType[*failure](err); {
	case ok:
		f.Status = known.Status
	case errors.Is(err, props.ErrPath):
	case errors.Is(err, props.ErrNotFound), errors.Is(err, commands.ErrUnknownCommand):
		f.Status = http.StatusNotFound
	case errors.Is(err, props.ErrReadOnly), errors.Is(err, props.ErrLocked):
		f.Status = http.StatusForbidden
	case errors.Is(err, props.ErrLimit):
		f.Status = http.StatusRequestEntityTooLarge
	}
	return f
}

const jsonType = "application/json; charset=UTF-8"

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A client that has gone needs no answer.
}
