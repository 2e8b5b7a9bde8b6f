//go:build !linux

package realtime

import "errors"

var errLinuxOnly = errors.New("this option works on Linux only")

func pin(int) (undo func() error, err error)        { return nil, errLinuxOnly }
func prioritise(int) (undo func() error, err error) { return nil, errLinuxOnly }
func lockMemory() (unlock func() error, err error)  { return nil, errLinuxOnly }
