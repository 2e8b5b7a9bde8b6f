// Package yamldoc parses a YAML file of one document, and words its errors for the file's author.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	tabIndent = regexp.MustCompile(`(?m)^ *\t`)
	// The parser reads nearly all of YAML 1.2, but refuses a file that says so.
	version12 = regexp.MustCompile(`\A((?:[ \t]*(?:#.*)?\n|%.*\n)*%YAML[ \t]+1)\.2\b`)
)

// Parse returns the top node of the file's document, or nil if the file is empty.
func Parse(file string, text []byte) (root *yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(version12.ReplaceAll(text, []byte("$1.1"))))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			reason := strings.TrimPrefix(err.Error(), "yaml: ")
			if tabIndent.Match(text) {
				reason += " (YAML is indented with spaces, and this file has tabs)"
			}
			return nil, fmt.Errorf("%s: %s", file, reason)
		}
		switch top := document.Content[0]; {
		case top.Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second YAML document; a config has one", file, top.Line)
		default:
			root = top
		}
	}
}

// Unalias returns the node that an alias stands for, or else n.
func Unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
