//go:build unix

package files

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

const root = 0

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// CheckOwn refuses a file or a symbolic link that another user can change. Root, who can change anything, is trusted.
func CheckOwn(info fs.FileInfo) error {
	if user := owner(info); user != os.Geteuid() && user != root {
		return fmt.Errorf("it belongs to another user (uid %d); remove it, or choose another path", user)
	}
	if info.Mode().IsRegular() && info.Mode()&0o022 != 0 {
		return fmt.Errorf("other users can write it (mode %o); remove it, or choose another path", info.Mode().Perm())
	}
	return nil
}

// OthersCanRead reports whether a file is open to users other than its owner. A group to which
// root has opened a file does not count, because that is how a service is given a secret.
func OthersCanRead(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && (info.Mode()&0o004 != 0 || info.Mode()&0o040 != 0 && owner(info) != root)
}
