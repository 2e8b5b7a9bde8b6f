package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

const (
	// Version is that of the scenario format. A file without one has version 1.
	Version = 1
	// MaxEvents is how many events a scenario can have, and how many inputs of "set --at" can wait.
	MaxEvents = 1000
	// maxSec bounds a time in a scenario or a table, as it does in a command.
	maxSec = 1e9
)

// An event is one item of a scenario. It has one of at, when and always.
type event struct {
	place, name  string
	timed        bool
	at           float64
	when, always *condition

	expect *condition
	sets   []*assignment
	// verb is the command of do, or empty.
	verb string

	// step is at, rounded up to a step.
	step int64
	outcome
}

// An assignment is one property of a set.
type assignment struct {
	use
	value cell
}

var (
	eventKeys = []string{"at", "when", "always", "set", "expect", "do", "name"}
	bareIndex = regexp.MustCompile(`[{,]\s*([\w/.-]+\[\d+\][\w/.\[\]-]*)\s*:`)
	timeSpec  = props.Spec{Access: props.Live, Type: props.Double, Unit: "s", Max: maxSec}
)

func readScenario(name string) ([]*event, error) {
	text, err := files.ReadText(name, load.MaxSize)
	if err != nil {
		return nil, err
	}
	return parseScenario(name, text)
}

// parseScenario lets the config loader flatten the file into paths such as /event[2]/set/controls/mixture.
func parseScenario(name string, text []byte) ([]*event, error) {
	config, err := load.Read(props.New(), load.Sources{File: name, Text: append([]byte{}, text...), ListKey: "event"})
	if err != nil {
		if at := bareIndex.FindSubmatchIndex(text); at != nil && strings.Contains(err.Error(), "did not find expected") {
			return nil, fmt.Errorf("%s:%d: inside braces, YAML needs quotes around a path with an index: '%.80s'",
				name, 1+bytes.Count(text[:at[2]], []byte("\n")), text[at[2]:at[3]])
		}
		return nil, err
	}
	layer := config.Layers[0]
	if err := checkVersion(layer); err != nil {
		return nil, err
	}
	var events []*event
	byItem := map[string]*event{}
	for i, w := range layer.Writes {
		place := layer.Places[i]
		item, key, _ := strings.Cut(w.Path[1:], "/")
		switch list, _, _ := strings.Cut(strings.ToLower(item), "["); {
		case list == "version":
			continue
		case list != "event" && list != "events":
			return nil, fmt.Errorf("%s: %.80q is unknown: a scenario is a list, or has the keys version and event", place, item)
		case key == "":
			return nil, fmt.Errorf("%s: an event is keys with values, such as {at: 60, do: pause}", place)
		case byItem[item] != nil:
		case len(events) == MaxEvents:
			return nil, fmt.Errorf("%s: over the limit of %d events; a table (--inputs) has none", place, MaxEvents)
		default:
			byItem[item] = &event{place: place}
			events = append(events, byItem[item])
		}
		if err := byItem[item].take(key, w.Value, place); err != nil {
			return nil, err
		}
	}
	if len(events) == 0 {
		return nil, fmt.Errorf("%s: the scenario has no events", name)
	}
	for _, e := range events {
		if err := e.checkShape(); err != nil {
			return nil, fmt.Errorf("%s: %w", e.place, err)
		}
	}
	return events, nil
}

// checkVersion comes first, because a newer file may have keys that would be refused as unknown.
func checkVersion(layer *load.Config) error {
	for i, w := range layer.Writes {
		if strings.EqualFold(w.Path, "/version") && strings.TrimSpace(w.Value.String()) != props.Of(Version).String() {
			return fmt.Errorf("%s: the scenario has version %.20q, and this fgtime reads version %d",
				layer.Places[i], w.Value, Version)
		}
	}
	return nil
}

// take reads one value of the event. path is its key, and for a set the property below that.
func (e *event) take(path string, v props.Value, place string) (err error) {
	typed, below, _ := strings.Cut(path, "/")
	key, _, repeated := strings.Cut(strings.ToLower(typed), "[")
	text := strings.TrimSpace(v.String())
	switch {
	case !slices.Contains(eventKeys, key):
		return fmt.Errorf("%s: an event has no key %.80q, only %s", place, typed, strings.Join(eventKeys, ", "))
	case v.Type() == props.None:
		return fmt.Errorf("%s: %s has no value", place, path)
	case key == "set" && below == "":
		return fmt.Errorf("%s: set takes paths with values, such as {/controls/mixture: 0}", place)
	case key != "set" && (below != "" || repeated || e.has(key)):
		return fmt.Errorf("%s: %s takes one value", place, key)
	}
	switch key {
	case "set":
		value := cell{text: v.String(), value: v}
		if v.Type() == props.Unspecified {
			value = parseCell(text, '.')
		}
		e.sets = append(e.sets, &assignment{use{path: "/" + below, place: place}, value})
	case "at":
		if v, err = timeSpec.Check(v); err != nil {
			return fmt.Errorf("%s: at takes sim time in seconds: %w", place, err)
		}
		e.timed, e.at = true, v.Float()
	case "do":
		if e.verb = strings.ToLower(text); e.verb != conductor.Pause && e.verb != conductor.Stop {
			return fmt.Errorf("%s: do takes pause or stop, and not %.80q", place, text)
		}
	case "name":
		e.name = text
	case "when":
		e.when, err = compile(text, place)
	case "always":
		e.always, err = compile(text, place)
	case "expect":
		e.expect, err = compile(text, place)
	}
	return err
}

// has catches a key that is given twice in different letter case.
func (e *event) has(key string) bool {
	return map[string]bool{
		"at": e.timed, "when": e.when != nil, "always": e.always != nil, "expect": e.expect != nil,
	}[key]
}

func (e *event) checkShape() error {
	switch hasAction := e.acts() || e.expect != nil; {
	case e.always != nil && (e.timed || e.when != nil || hasAction):
		return errors.New(`always stands alone; for a part of the run write, say, "time < 10 or ..."`)
	case e.always != nil:
	case e.timed && e.when != nil:
		return errors.New(`an event has at or when, not both; write, say, when: "time >= 10 and ..."`)
	case !e.timed && e.when == nil:
		return errors.New("the event needs at, when or always")
	case !hasAction:
		return errors.New("the event needs set, expect or do")
	}
	return nil
}

// acts reports whether the event changes the run.
func (e *event) acts() bool { return len(e.sets) > 0 || e.verb != "" }

func (e *event) isCheck() bool { return e.always != nil || e.expect != nil }

// conditions returns those that the event has.
func (e *event) conditions() (all []*condition) {
	for _, c := range []*condition{e.when, e.always, e.expect} {
		if c != nil {
			all = append(all, c)
		}
	}
	return all
}

// String gives the event much as it was written.
func (e *event) String() string {
	var parts []string
	switch {
	case e.always != nil:
		return "always " + e.always.text
	case e.timed:
		parts = append(parts, "at "+props.Of(e.at).String()+" s")
	default:
		parts = append(parts, "when "+e.when.text)
	}
	if e.expect != nil {
		parts = append(parts, "expect "+e.expect.text)
	}
	for _, a := range e.sets {
		parts = append(parts, fmt.Sprintf("set %s = %.80s", a.path, a.value.text))
	}
	if e.verb != "" {
		parts = append(parts, e.verb)
	}
	return fmt.Sprintf("%.4000s", strings.Join(parts, ", "))
}
