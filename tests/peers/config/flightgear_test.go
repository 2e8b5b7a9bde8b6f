//go:build peers

// Package config loads the PropertyList files of FlightGear's data.
package config

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

func dataRoot(t *testing.T) string {
	root := cmp.Or(os.Getenv("FG_ROOT"), "/usr/share/games/flightgear")
	t.Setenv("FG_ROOT", root)
	return root
}

func TestEveryWellFormedFileLoads(t *testing.T) {
	loaded, broken := 0, 0
	err := filepath.WalkDir(dataRoot(t), func(path string, entry fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err != nil || entry.IsDir() || ext != ".xml" && ext != ".eff" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil || !bytes.Contains(text, []byte("<PropertyList")) {
			return err
		}
		switch _, err := load.Into(props.New(), load.Sources{File: path}); {
		case err == nil:
			loaded++
		case strings.Contains(err.Error(), "XML syntax error"), strings.Contains(err.Error(), "neither beside this file"):
			broken++
			t.Log(err)
		default:
			t.Error(err)
		}
		return nil
	})
	// A few of the files are no XML, or include one that is not there.
	if t.Logf("%d files loaded", loaded); err != nil || loaded < 1000 || broken > loaded/200 {
		t.Errorf("%d loaded and %d did not: %v", loaded, broken, err)
	}
}

func TestASessionTakesTheDefaults(t *testing.T) {
	tree := session.New().Tree()
	c, err := load.Into(tree, load.Sources{File: filepath.Join(dataRoot(t), "defaults.xml")})
	if err != nil {
		t.Fatal(err)
	}
	if warnings := strings.Join(c.Warnings, "\n"); strings.Contains(warnings, "did you mean") || tree.Get("/input/keyboard/key[99]/name").String() == "" {
		t.Errorf("no keyboard, or a false near miss in %s", warnings)
	}
}

func TestASessionTakesAnAircraft(t *testing.T) {
	tree := session.New().Tree()
	c, err := load.Into(tree, load.Sources{File: filepath.Join(dataRoot(t), "Aircraft/c172p/c172p-set.xml")})
	if err != nil {
		t.Fatal(err)
	}
	if got := tree.Get("/sim/flight-model").String(); got != "jsb" || len(c.Warnings) > 0 {
		t.Errorf("the flight model is %q, with the warnings %q", got, c.Warnings)
	}
}
