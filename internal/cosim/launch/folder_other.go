//go:build !linux

package launch

import "os"

// Only Linux tells who still reads a page. Other systems clean their temporary folder themselves.
func hold(string) *os.File             { return nil }
func (*folder) removeStaleNeighbours() {}
