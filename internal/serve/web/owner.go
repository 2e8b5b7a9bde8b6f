package web

import (
	"context"
	"net/http"
)

// An audience is who can reach a mounted server.
type audience uint8

const (
	anyone audience = iota
	thisMachine
	// owner is the session's own user, who needs no token.
	owner
)

type ownerKey struct{}

// ForOwner wraps a [Service] for a socket that only the session's own user can open.
func ForOwner(service http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		service.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), ownerKey{}, true)))
	})
}

func audienceOf(r *http.Request) audience {
	switch {
	case r.Context().Value(ownerKey{}) != nil:
		return owner
	case onLoopback(r):
		return thisMachine
	}
	return anyone
}
