//go:build !unix

package netio

import "errors"

// A Warmer exists on Unix only.
type Warmer struct{}

// NewWarmer always fails here.
func NewWarmer(bool) (*Warmer, error) { return nil, errors.ErrUnsupported }

// Warm does nothing.
func (*Warmer) Warm() {}

// Close does nothing.
func (*Warmer) Close() error { return nil }
