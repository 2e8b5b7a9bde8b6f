//go:build !linux

package ntp

func keepStamping() (release func()) { return func() {} }
