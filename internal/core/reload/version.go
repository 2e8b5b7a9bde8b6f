package reload

import (
	"bytes"
	"fmt"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

// A key is one write of a config, and where it was asked for.
type key struct {
	props.Write
	place string
}

// A version is one reading of the config.
type version struct {
	config *load.Config
	// keys is by path, with every source on top of the files.
	keys  map[string]key
	files []file
}

// A file is what one file of a version says by itself.
type file struct {
	name string // empty if it is not on disk
	text []byte
	keys map[string]key
}

func newVersion(config *load.Config) version {
	v := version{config: config, keys: keysOf(config)}
	for _, layer := range config.Layers {
		f := file{text: layer.Text, keys: keysOf(layer)}
		if len(layer.Files) > 0 {
			f.name = layer.Files[0]
		}
		v.files = append(v.files, f)
	}
	return v
}

// keysOf leaves out a key that only makes a node, such as a "sim:" with nothing under it.
func keysOf(config *load.Config) map[string]key {
	keys := make(map[string]key, len(config.Writes))
	for i, w := range config.Writes {
		if w != (props.Write{Path: w.Path}) {
			keys[w.Path] = key{w, config.Places[i]}
		}
	}
	return keys
}

// anyFile reports whether test holds for a file of v and the same file in before.
func (v version) anyFile(before version, test func(now, old file) bool) bool {
	for i, f := range v.files {
		if test(f, before.files[i]) {
			return true
		}
	}
	return false
}

// hasEndMark reports whether f is JSON or XML. YAML and TOML have none, so their
// first half can be valid: "model-hz: 12" of 120.
func (f file) hasEndMark() bool {
	text := bytes.TrimSpace(f.text)
	return bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("<"))
}

// mayBeCut reports whether f could be half-written: it lacks keys or text that before had.
func (f file) mayBeCut(before file) bool {
	if f.name == "" || f.hasEndMark() {
		return false
	}
	for path := range before.keys {
		if _, ok := f.keys[path]; !ok {
			return true
		}
	}
	return isStartOf(before.text, f.text) || endsWithinLineOf(before.text, f.text)
}

// endsWithinLineOf reports whether the last line of text is only the start of a line of old.
// That finds a cut even if the same save has edited earlier lines.
func endsWithinLineOf(old, text []byte) (cut bool) {
	last := bytes.TrimSpace(text[bytes.LastIndexByte(text, '\n')+1:])
	for line := range bytes.Lines(old) {
		line = bytes.TrimSpace(line)
		if len(last) == 0 || bytes.Equal(line, last) {
			return false
		}
		cut = cut || isStartOf(line, last)
	}
	return cut
}

func isStartOf(whole, part []byte) bool {
	rest, isPrefix := bytes.CutPrefix(whole, part)
	return isPrefix && len(bytes.TrimSpace(rest)) > 0
}

// checkWhole looks for signs that the writing of f stopped early.
func (f file) checkWhole(before file) error {
	switch newline := []byte("\n"); {
	case !f.mayBeCut(before):
	case len(f.keys) == 0 && len(before.keys) > 0:
		return fmt.Errorf("%s sets nothing, so it looks half-written; for all defaults, leave one key in it", f.name)
	case bytes.HasSuffix(before.text, newline) && !bytes.HasSuffix(f.text, newline):
		return fmt.Errorf(
			"%s is shorter and stops within a line, so it looks half-written; if it is whole, end its last line",
			f.name)
	}
	return nil
}
