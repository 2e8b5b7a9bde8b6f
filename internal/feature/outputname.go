package feature

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"
)

var (
	placeholder  = regexp.MustCompile(`\{\w+\}`)
	unsafeInName = regexp.MustCompile(`[^\pL\pM\pN_.-]|^[.-]`)
)

// OutputName fills in {member} and {time} in the name of an output file. A name with {time} never leads to a file
// that exists, since a machine without a clock battery starts at the same time after every boot.
func OutputName(pattern, member string, now time.Time) string {
	if member == "" {
		member, _ = os.Hostname() // Without one, the rest of the name will do.
	}
	member = unsafeInName.ReplaceAllString(member, "-")
	stamp := now.UTC().Format("20060102T150405Z")
	fill := func(stamp string) string {
		return placeholder.ReplaceAllStringFunc(pattern, func(word string) string {
			switch strings.ToLower(word) {
			case "{member}":
				return member
			case "{time}":
				return stamp
			}
			return word
		})
	}
	name := fill(stamp)
	for n := 2; exists(name) && strings.Contains(strings.ToLower(pattern), "{time}"); n++ {
		name = fill(fmt.Sprintf("%s-%d", stamp, n))
	}
	return name
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
