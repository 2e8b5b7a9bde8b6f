package load

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/configs"
	"github.com/fgtime/fgtime/internal/base/files"
)

// readFile stacks a file on the layers so far. With nil text it reads the file or
// built-in set-up of that name.
func (l *layers) readFile(name string, text []byte) error {
	if builtIn, ok := configs.Text(name); ok && text == nil {
		if info, err := os.Stat(name); err != nil || info.IsDir() {
			name, text = name+".yaml", builtIn
		}
	}
	opened := len(l.files)
	var err error
	if text == nil {
		text, err = l.open(name)
	} else {
		text, err = l.decode(name, text)
	}
	if err != nil {
		return err
	}
	if err := formatOf(name, text)(l.document, name, text); err != nil {
		return explain(err, name, text)
	}
	entries, err := l.stack(name)
	if err != nil {
		return explain(err, name, text)
	}
	layer := configOf(entries)
	layer.Files, layer.Text = slices.Clone(l.files[opened:]), text
	l.fileLayers = append(l.fileLayers, layer)
	return nil
}

func (d *document) open(file string) ([]byte, error) {
	if len(d.files) == maxFiles {
		return nil, fmt.Errorf("%s: over the limit of %d files", file, maxFiles)
	}
	text, err := files.ReadText(file, MaxSize)
	d.size += len(text)
	if d.size > MaxSize {
		return nil, fmt.Errorf("%s: it takes the config over the limit of %d bytes", file, MaxSize)
	}
	d.files = append(d.files, file)
	return text, err
}

// decode is open for text that stands in for a file.
func (d *document) decode(file string, text []byte) ([]byte, error) {
	d.size += len(text)
	if d.size > MaxSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d bytes", file, MaxSize)
	}
	text, err := io.ReadAll(files.NewTextReader(bytes.NewReader(text)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return text, nil
}

func formatOf(file string, text []byte) func(*document, string, []byte) error {
	start := bytes.TrimSpace(text)
	switch ext := strings.ToLower(filepath.Ext(file)); {
	case ext == ".yaml", ext == ".yml":
		return readYAML
	case ext == ".toml":
		return readTOML
	case ext == ".json":
		return readJSON
	case ext == ".xml", bytes.HasPrefix(start, []byte("<")):
		return readXML
	case bytes.HasPrefix(start, []byte("{")):
		return readJSON
	case readTOML(newDocument(&names{}), file, text) == nil:
		return readTOML
	}
	return readYAML
}

// firstOption matches text whose first line, after comments, is a command-line option.
var firstOption = regexp.MustCompile(`\A(?:[ \t]*(?:#.*)?\n)*[ \t]*--[A-Za-z]`)

// explain looks for a cause of a file's error that the parser cannot know.
func explain(err error, file string, text []byte) error {
	if found := firstOption.Find(text); found != nil {
		return fmt.Errorf("%s: this is a file of fgfs options, not a config: write --model-hz=240 as "+
			`"sim: {model-hz: 240}", and --prop:/PATH=VALUE as "PATH: VALUE"`, at(file, lineAfter(found)))
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		return fmt.Errorf("%w (the file starts with a Markdown fence: remove the lines with ```)", err)
	}
	// A no-break space comes with text from a web page, and cannot be seen.
	if before, _, found := bytes.Cut(text, []byte("\u00a0")); found {
		return fmt.Errorf("%w (line %d has a no-break space)", err, lineAfter(before))
	}
	return err
}

func lineAfter(text []byte) int { return 1 + bytes.Count(text, []byte("\n")) }
