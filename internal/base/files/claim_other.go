//go:build !unix

package files

import "os"

func claim(*os.File) bool { return true }
