//go:build !unix

package link

import "os"

func claim(*os.File) bool { return true }
