package rigfile

import (
	_ "embed"
	"strconv"
	"strings"
)

//go:embed starter.yaml
var starter string

// Starter returns a rig file to begin with, whose one member is named after a host.
func Starter(host string) []byte {
	name, _, _ := strings.Cut(host, ".")
	if !isMemberName(name) {
		name = "desk"
	}
	return []byte(strings.ReplaceAll(starter, "HOST", strconv.Quote(name)))
}
