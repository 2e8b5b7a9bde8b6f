package reload

import (
	"bytes"
	"fmt"

	"github.com/fgtime/fgtime/internal/base/files"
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
	// keys is by path, with flags and variables on top. fileKeys is without them,
	// and nil where that is not known.
	keys, fileKeys map[string]key
	text           []byte
}

func read(tree *props.Tree, sources load.Sources) (version, error) {
	config, err := load.Read(tree, sources)
	if err != nil {
		return version{}, err
	}
	alone, err := load.Read(tree, load.Sources{File: sources.File})
	if err != nil {
		return version{}, err
	}
	text, err := files.ReadText(sources.File, load.MaxSize)
	return newVersion(config, alone, text), err
}

func newVersion(config, alone *load.Config, text []byte) version {
	v := version{config: config, keys: keysOf(config), text: text}
	if alone != nil {
		v.fileKeys = keysOf(alone)
	}
	return v
}

// keysOf leaves out a key that only makes a node, such as a "sim:" with nothing under it.
func keysOf(config *load.Config) map[string]key {
	keys := map[string]key{}
	for i, w := range config.Writes {
		if w != (props.Write{Path: w.Path}) {
			keys[w.Path] = key{w, config.Places[i]}
		}
	}
	return keys
}

// hasEndMark reports whether v is JSON or XML. YAML and TOML have none, so their
// first half can be valid: "model-hz: 12" of 120.
func (v version) hasEndMark() bool {
	text := bytes.TrimSpace(v.text)
	return bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("<"))
}

// mayBeCut reports whether v could be a half-written file: it lacks keys or text that before had.
func (v version) mayBeCut(before version) bool {
	if v.hasEndMark() {
		return false
	}
	for path := range before.fileKeys {
		if _, ok := v.fileKeys[path]; !ok {
			return true
		}
	}
	return isStartOf(before.text, v.text) || endsWithinLineOf(before.text, v.text)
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

// checkWhole looks for signs that the writing of v stopped early.
func (v version) checkWhole(before version) error {
	switch file, newline := v.config.Files[0], []byte("\n"); {
	case len(v.fileKeys) == 0 && !v.hasEndMark() && (before.fileKeys == nil || len(before.fileKeys) > 0):
		return fmt.Errorf("%s sets nothing, so it looks half-written; for all defaults, leave one key in it", file)
	case v.mayBeCut(before) && bytes.HasSuffix(before.text, newline) && !bytes.HasSuffix(v.text, newline):
		return fmt.Errorf(
			"%s is shorter and stops within a line, so it looks half-written; if it is whole, end its last line", file)
	}
	return nil
}
