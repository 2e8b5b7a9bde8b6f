//go:build peers

package released_test

import (
	"encoding/json"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func output(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.Command(command[0], command[1:]...).Output()
	if err != nil {
		t.Fatalf("%q: %v", command, err)
	}
	return string(out)
}

// expectKept compares the facts that list finds in each binary.
// The samples are facts about the release, and show that list has read it properly.
func expectKept(t *testing.T, list func(t *testing.T, binary string) map[string]string, samples map[string]string) {
	t.Helper()
	released := list(t, rig.Released(t))
	if missed := losses(samples, released); missed != nil {
		t.Fatalf("the release is misread: %q", missed)
	}
	today, changelog := list(t, rig.Binary(t)), read(t, rig.Root(t), "CHANGELOG.md")
	for fact := range released {
		if isAnnounced(fact, released, changelog) {
			delete(released, fact)
		}
	}
	for _, loss := range losses(released, today) {
		t.Error(loss)
	}
	t.Logf("compared %d facts", len(released))
}

// isAnnounced reports whether a fact is the default of a flag or property that the changelog names,
// or is about a property that it declares gone.
func isAnnounced(fact string, facts map[string]string, changelog string) bool {
	subject, aspect, _ := strings.Cut(fact, ": ")
	if aspect != "default" {
		return strings.Contains(changelog, "`"+subject+"` is gone.")
	}
	names := strings.Fields(subject)
	name, flag := names[len(names)-1], facts[subject+": flag"]
	return slices.ContainsFunc(pathOrFlag.FindAllString(changelog, -1), func(s string) bool { return s == name || s == flag })
}

var pathOrFlag = regexp.MustCompile(`(--|/)[\w/-]+`)

func TestTheChangelogExcusesOnlyWhatItAnnounces(t *testing.T) {
	facts := map[string]string{"/sim/late: flag": "--late"}
	for fact, want := range map[string]bool{
		"fgtime run --late: default": true, "/sim/late: default": true, "/sim/wait-sec: default": true,
		"fgtime run --late: takes": false, "/sim/late: type": false, "/sim/wait: default": false,
		"/sim/old: type": true, "/old: type": false,
	} {
		if got := isAnnounced(fact, facts, "`--late` is `hold`, and `/sim/wait-sec` is 5. `/sim/old` is gone."); got != want {
			t.Errorf("%s: %v", fact, got)
		}
	}
}

func TestPropertiesAreKept(t *testing.T) {
	expectKept(t, properties, map[string]string{
		"/sim/speed-up: type":             "double",
		"/sim/speed-up: access":           "live",
		"/sim/model-hz: default":          "120",
		"/sim/model-hz: flag":             "--model-hz",
		"/sim/time/elapsed-sec: unit":     "s",
		"/sim/time/group/address: access": "startup",
	})
}

func properties(t *testing.T, binary string) map[string]string {
	var entries []struct {
		Path, Type, Access, Default, Unit, Flag string
		Aliases                                 []string
	}
	if err := json.Unmarshal([]byte(output(t, binary, "props", "--format", "json")), &entries); err != nil {
		t.Fatal(err)
	}
	facts := map[string]string{}
	for _, e := range entries {
		for _, path := range append(e.Aliases, e.Path) {
			facts[path+": type"] = e.Type
			facts[path+": access"] = e.Access
			facts[path+": default"] = e.Default
			// A property may gain a unit or a flag.
			if e.Unit != "" {
				facts[path+": unit"] = e.Unit
			}
			if e.Flag != "" {
				facts[path+": flag"] = e.Flag
			}
		}
	}
	return facts
}

func TestCommandsAndFlagsAreKept(t *testing.T) {
	expectKept(t, func(t *testing.T, binary string) map[string]string { return flags(t, binary) }, map[string]string{
		"fgtime --version: short form":        "-v",
		"fgtime run --wait: default":          "balanced",
		"fgtime run --join: repeats":          "yes",
		"fgtime run --frames: takes":          "a whole number",
		"fgtime check --max-offset-ms: takes": "a number",
		"fgtime run --duration: takes":        "a duration",
		"fgtime run --lock-memory: takes":     "nothing",
		"fgtime demo info --lump: takes":      "text",
		"fgtime get --log-level: default":     "info",
		"fgtime lockstep --model-hz: default": "35",
	})
}

var (
	// In a help page, a flag's entry runs on over the lines that are indented further than a flag is.
	flagEntry    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  (.*(?:\n {7}.*)*)`)
	flagDefault  = regexp.MustCompile(`\(default "?(.*?)"?\)`)
	refusedFlag  = regexp.MustCompile(`(--[\w-]+)" flag: `)
	commandEntry = regexp.MustCompile(`(?m)^([\w-]+)\t`)
)

// flags returns the facts about a command and all the commands below it.
func flags(t *testing.T, command ...string) map[string]string {
	name := strings.Join(append([]string{"fgtime"}, command[1:]...), " ")
	facts := map[string]string{name: "a command"}
	var valued []string
	for _, entry := range flagEntry.FindAllStringSubmatch(output(t, append(command, "--help")...), -1) {
		short, flag, value, text := entry[1], entry[2], entry[3], strings.Join(strings.Fields(entry[4]), " ")
		at := name + " " + flag + ": "
		facts[at+"takes"] = "nothing"
		if value != "" {
			valued = append(valued, flag)
		}
		facts[at+"default"] = ""
		if match := flagDefault.FindStringSubmatch(text); match != nil {
			facts[at+"default"] = match[1]
		}
		if short != "" {
			facts[at+"short form"] = short
		}
		if strings.Contains(text, "(repeats)") {
			facts[at+"repeats"] = "yes"
		}
	}
	for flag, kind := range valueKinds(t, command, valued) {
		facts[name+" "+flag+": takes"] = kind
	}
	// Shell completion of "help" lists the commands below one, and nothing else.
	below := output(t, slices.Concat(command[:1], []string{"__complete", "help"}, command[1:], []string{""})...)
	for _, entry := range commandEntry.FindAllStringSubmatch(below, -1) {
		maps.Copy(facts, flags(t, slices.Concat(command, entry[1:])...))
	}
	return facts
}

// valueKinds finds the types of flags, which help does not show. It gives them all a value, and the next kind of value
// to whichever is refused. With --help the command does not run.
func valueKinds(t *testing.T, command, flags []string) map[string]string {
	tries := []struct{ value, kind string }{
		{"x", "text"}, {"1s", "a duration"}, {"0.5", "a number"}, {"1", "a whole number"},
	}
	refusals := map[string]int{}
	for {
		line, kinds := slices.Clone(command), map[string]string{}
		for _, flag := range flags {
			kinds[flag] = "a value of its own form"
			if n := refusals[flag]; n < len(tries) {
				line, kinds[flag] = append(line, flag, tries[n].value), tries[n].kind
			}
		}
		out, err := exec.Command(line[0], append(line[1:], "--help")...).CombinedOutput()
		if err == nil {
			return kinds
		}
		refused := refusedFlag.FindSubmatch(out)
		if refused == nil {
			t.Fatalf("%q: %v: %s", line, err, out)
		}
		refusals[string(refused[1])]++
	}
}
