//go:build !linux

package reload

// writers knows nothing here, so only the wait for the files to be still guards a slow save.
type writers struct{}

func newWriters() *writers            { return &writers{} }
func (*writers) follow([]string)      {}
func (*writers) update() bool         { return false }
func (*writers) beingWritten() string { return "" }
func (*writers) close()               {}
