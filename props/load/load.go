// Package load fills a property tree from YAML, TOML, JSON or FlightGear PropertyList
// files, then a program's own viper, then the environment, then flags.
//
// Files nest as the tree does. A declared setting is found in any letter case and
// checked as it was typed; every other key is the user's own and loads as it is.
//
// The files are parsed here, not by viper, whose readers lose lines, letter case and
// duplicate keys. A private viper then picks the strongest source of each path.
package load

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/viper"

	"github.com/fgtime/fgtime/props"
)

// MaxSize is the limit in bytes of all the files of a config, with their includes. A tree's limits apply too.
const MaxSize = 4 << 20

const (
	maxFiles        = 1024
	maxIncludeDepth = 8
	// maxYAML is lower than MaxSize, as the parser takes hundreds of bytes for each one read.
	maxYAML = 1 << 20
	// maxExpanded bounds the bytes of all paths and values, which aliases and nesting multiply.
	maxExpanded = 32 << 20
	maxWarnings = 100
)

// Sources are the layers of a config, from the weakest to the strongest.
type Sources struct {
	// File is read in the format that its extension names, or else that its text shows.
	// It may also name a built-in set-up of package configs, unless a file has that name.
	File string
	// Text, if not nil, stands in for the content of File.
	Text []byte
	// Files are read like File, after it and in order. A later file wins.
	Files []string
	// ListKey, if set, lets the top of a YAML or JSON file be a list, which reads as the value of that key.
	ListKey string
	// Viper, if not nil, is the program's own. The keys below Key, or all if Key is empty,
	// nest as in a file: with the Key "clock", clock.sim.model-hz sets /sim/model-hz. Each
	// has the value that Viper.Get gives, from a flag, a variable, a file or a default.
	// Viper is only read, and must use the usual key delimiter, a dot.
	Viper *viper.Viper
	Key   string
	// Env reads FGTIME_ and a setting's path or flag: FGTIME_SIM_MODEL_HZ or FGTIME_MODEL_HZ.
	Env bool
	// Flags come last. Of two for one path the later wins.
	Flags []Flag
}

// A Flag sets one path from the command line.
type Flag struct {
	// Name is how the user gave it, for error messages.
	Name string
	Path string
	// Values holds one value, or all the items of a list.
	Values []string
	// Type, if not None, is the type that a plain node gets.
	Type props.Type
}

// ParseFlag reads PATH=VALUE or, as FlightGear also allows, TYPE:PATH=VALUE.
func ParseFlag(name, text string) (Flag, error) {
	path, value, ok := strings.Cut(text, "=")
	if !ok || strings.TrimSpace(path) == "" {
		return Flag{}, fmt.Errorf("%s: %.80q is not PATH=VALUE", name, text)
	}
	f := Flag{Name: name, Path: strings.TrimSpace(path), Values: []string{value}}
	if prefix, rest, typed := strings.Cut(f.Path, ":"); typed {
		f.Type, ok = props.ParseType(prefix)
		if ok {
			f.Path = rest
		}
	}
	return f, nil
}

// A Config is the writes that some sources ask for.
type Config struct {
	Writes []props.Write
	// Places[i] says where Writes[i] was asked for.
	Places []string
	// Files is the files and all that they include.
	Files []string
	// Warnings name near misses of declared settings, and other likely mistakes.
	Warnings []string
	// Layers holds what each file or built-in set-up asks for by itself, in order.
	Layers []*Config
	// Text is the text of a layer's file.
	Text []byte
}

// Into reads sources and applies them to tree: all of them, or none.
func Into(tree *props.Tree, sources Sources) (*Config, error) {
	c, err := Read(tree, sources)
	if err != nil {
		return nil, err
	}
	return c, c.Apply(tree)
}

// Apply makes the writes together. An error names the place of the one refused.
func (c *Config) Apply(tree *props.Tree) error {
	err := tree.Apply(c.Writes...)
	if refused, ok := errors.AsType[*props.Error](err); ok {
		return fmt.Errorf("%s: %w", c.Places[refused.Write], err)
	}
	return err
}

// Read checks sources against the declarations of tree, and changes nothing.
func Read(tree *props.Tree, sources Sources) (*Config, error) {
	l := &layers{document: newDocument(newNames(tree)), viper: viper.New()}
	l.listKey = sources.ListKey
	if sources.File != "" || sources.Text != nil {
		if err := l.readFile(sources.File, sources.Text); err != nil {
			return nil, err
		}
	}
	for _, name := range sources.Files {
		if name == "" {
			continue
		}
		if err := l.readFile(name, nil); err != nil {
			return nil, err
		}
	}
	if sources.Viper != nil {
		if err := l.readViper(sources.Viper, sources.Key); err != nil {
			return nil, err
		}
	}
	if sources.Env {
		if err := l.readEnv(); err != nil {
			return nil, err
		}
	}
	for _, f := range sources.Flags {
		if err := l.readFlag(f); err != nil {
			return nil, err
		}
	}
	return l.resolve()
}
