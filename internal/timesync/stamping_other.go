//go:build !linux

package timesync

func keepStamping() (release func()) { return func() {} }
