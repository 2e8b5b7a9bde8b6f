//go:build !unix

package files

import "io/fs"

// CheckOwn accepts every file, because only on Unix does a file's mode say who can change it.
func CheckOwn(fs.FileInfo) error { return nil }

// OthersCanRead is false, because only on Unix does a file's mode say who can read it.
func OthersCanRead(fs.FileInfo) bool { return false }
