//go:build !linux

package launch

import (
	"errors"
	"os"
)

// Only Linux tells who still reads a page. Other systems clean their temporary folder themselves.
func hold(string) *os.File             { return nil }
func (*folder) removeStaleNeighbours() {}

// Only the library, which is for Linux, writes to a pipe.
func makePipe(string) error { return errors.ErrUnsupported }
