package rigfile

import (
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

// memberWord stands for the member's name, in any value.
const memberWord = "{member}"

var (
	// scriptKeys at the top go to one member. A script reaches the others' signals, so a second copy would act twice.
	scriptKeys = []string{"scenario", "inputs", "junit"}
	// modelKeys show that a member has models.
	modelKeys = []string{"fmu", "jsbsim", "jsbsim-command", "participants", "share"}
)

// A Plan is how one member runs. Its file names start in the rig file's folder.
type Plan struct {
	Name    string
	Sources load.Sources
	// Options are the keys that set no property, by the name of their flag. Each has one value, and its place as Name.
	Options map[string]load.Flag
}

// Member returns the plan for a member on a machine of its own. given is the command line's, which beats the file.
func (r *Rig) Member(index int, given load.Sources) (Plan, error) {
	entries := slices.Concat(r.entriesOf(index), r.fromCommandLine(given))
	defaults, err := r.meeting(entries)
	if err != nil {
		return Plan{}, err
	}
	return r.plan(index, slices.Concat(defaults, entries)), nil
}

// meeting returns the defaults by which a member finds the others.
func (r *Rig) meeting(entries []entry) ([]entry, error) {
	joins := func(m member) bool { return has(m.entries, "join") }
	switch {
	case has(entries, "join") && !has(entries, "ntp"):
		// The machines may start in any order. With NTP, that wait would also delay a start without a server.
		return []entry{r.derive("sync-wait-sec", "3600")}, nil
	case len(r.members) == 1, has(entries, "join", "discover"), has(entries, "group") && slices.ContainsFunc(r.members, joins):
		return nil, nil
	case !has(entries, "key-file"):
		return nil, fmt.Errorf("%s: members find each other by a shared key: run 'fgtime keygen rig.key' beside the file, "+
			"add \"key-file: rig.key\" at its top, and copy both to every machine. --all needs no key", r.File)
	}
	return []entry{r.derive("discover", "true")}, nil
}

func has(entries []entry, keys ...string) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return slices.Contains(keys, e.key) })
}

// derive returns an entry that no line of the file has.
func (r *Rig) derive(key, value string) entry {
	return entry{key, load.Flag{Name: r.File, Path: strings.TrimSuffix(r.specs[key].Path, "[N]"), Values: []string{value}}}
}

// entriesOf returns what the file says of a member, the weakest first.
func (r *Rig) entriesOf(index int) []entry {
	return slices.Concat(r.shareOf(index, r.common), r.members[index].entries)
}

// shareOf returns a member's part of entries that are for the whole rig.
func (r *Rig) shareOf(index int, entries []entry) []entry {
	scripted := max(0, slices.IndexFunc(r.members, member.hasModels))
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool {
		return index != scripted && slices.Contains(scriptKeys, e.key)
	})
}

func (m member) hasModels() bool {
	return has(m.entries, modelKeys...) || slices.ContainsFunc(m.entries, func(e entry) bool {
		onSimTime := e.key == programsKey && strings.HasSuffix(e.Path, "/clock") && strings.EqualFold(e.Values[0], "sim")
		return onSimTime || e.key == configKey && e.Values[0] == "jsbsim"
	})
}

// fromCommandLine turns flags into entries. Their file names start in the working directory, as a shell's user expects.
func (r *Rig) fromCommandLine(given load.Sources) (entries []entry) {
	for _, file := range given.Files {
		if _, err := os.Stat(file); err == nil { // Otherwise it is a built-in set-up.
			file = absolute(file)
		}
		entries = append(entries, entry{configKey, load.Flag{Name: "--config", Values: []string{file}}})
	}
	for _, flag := range given.Flags {
		key := strings.TrimPrefix(flag.Name, "--")
		for _, value := range flag.Values {
			flag.Values = []string{anchored(r.specs[key], value)}
			entries = append(entries, entry{key, flag})
		}
	}
	return entries
}

func anchored(spec props.Spec, value string) string {
	switch spec.Metavar {
	case "FILE", "DIR", "TARGET":
		if value != "" && value != "-" && !strings.Contains(value, "://") {
			return absolute(value)
		}
	case "[NAME=]FILE":
		if name, file, named := strings.Cut(value, "="); named {
			return name + "=" + absolute(file)
		}
		return absolute(value)
	}
	return value
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

// plan turns entries into a member's sources, and adds its place in the rig.
func (r *Rig) plan(index int, entries []entry) Plan {
	plan := r.layer(r.members[index].name, append(entries, r.derive("member-name", r.members[index].name)))
	checksum := strconv.FormatUint(uint64(r.Checksum()), 10)
	plan.Sources.Flags = append(plan.Sources.Flags,
		load.Flag{Name: r.File, Path: wiring.RosterPath, Values: r.Names()},
		load.Flag{Name: r.File, Path: wiring.RigFilePath, Values: []string{checksum}})
	return plan
}

// layer stacks entries as flags are stacked: a later value wins, and a key that repeats adds to its list.
func (r *Rig) layer(name string, entries []entry) Plan {
	plan := Plan{Name: name, Sources: load.Sources{Env: true}, Options: map[string]load.Flag{}}
	lists := map[string][]string{}
	for _, e := range entries {
		e.Values = slices.Clone(e.Values)
		for i := range e.Values {
			e.Values[i] = strings.ReplaceAll(e.Values[i], memberWord, name)
		}
		switch list := lists[e.key]; {
		case e.key == configKey:
			plan.Sources.Files = append(plan.Sources.Files, e.Values[0])
		case e.Path == "":
			plan.Options[e.key] = e.Flag
		case !isList(r.specs[e.key]):
			plan.Sources.Flags = append(plan.Sources.Flags, e.Flag)
		case !slices.Contains(list, e.Values[0]):
			// Each item is a flag of its own, so that an error names its line. The first replaces a config's list.
			if len(list) > 0 {
				e.Path = fmt.Sprintf("%s[%d]", e.Path, len(list))
			}
			plan.Sources.Flags, lists[e.key] = append(plan.Sources.Flags, e.Flag), append(list, e.Values[0])
		}
	}
	return plan
}

// Checksum is the same for files that give every member the same settings, however they are written. It is never 0.
func (r *Rig) Checksum() uint32 {
	meaning := map[string][]string{}
	specs := r.specsByPath()
	for i, m := range r.members {
		plan := r.layer(m.name, r.entriesOf(i))
		meaning[m.name] = plan.Sources.Files
		for key, option := range plan.Options {
			meaning[m.name+" "+key] = option.Values
		}
		for _, flag := range plan.Sources.Flags {
			path, _ := props.Resolve("/", flag.Path) // Loading refuses a bad one.
			// A checked value has one spelling: 120.0 is 120, and yes is true.
			if spec, declared := specs[withoutIndex(path)]; declared {
				if v, err := spec.Check(props.Untyped(flag.Values[0])); err == nil {
					flag.Values[0] = v.String()
				}
			}
			meaning[m.name+" "+path] = flag.Values
		}
	}
	sum := crc32.NewIEEE()
	for _, key := range slices.Sorted(maps.Keys(meaning)) {
		fmt.Fprintf(sum, "%q%q", key, meaning[key])
	}
	return max(1, sum.Sum32())
}

func (r *Rig) specsByPath() map[string]props.Spec {
	specs := map[string]props.Spec{}
	for _, spec := range r.tree.Specs() {
		specs[withoutIndex(spec.Path)] = spec
	}
	return specs
}

func withoutIndex(path string) string {
	if i := strings.LastIndexByte(path, '['); i >= 0 && strings.HasSuffix(path, "]") {
		return path[:i]
	}
	return path
}
