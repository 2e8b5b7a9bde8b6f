//go:build !unix && !windows

package files

import "os"

func claim(*os.File) bool { return true }
