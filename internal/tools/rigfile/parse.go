package rigfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/base/yamldoc"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

// The keys that are not the flag of a declared setting.
const (
	versionKey  = "version"
	membersKey  = "members"
	programsKey = "programs"
	configKey   = "config"
	propKey     = "prop"
)

const (
	programsRoot = "/sim/time/programs/"
	// maxVisits bounds the keys and values, which YAML's aliases multiply. maxMerges bounds a chain of "<<".
	maxVisits = 20_000
	maxMerges = 16
)

var (
	// optionKeys are the flags of "fgtime run" that set no property.
	optionKeys = []string{"frames", "duration", "log-level", "log-json"}
	// rigKeys must be the same on every member.
	rigKeys = []string{"model-hz", "steps", "sim-sec"}
	// derivedKeys follow from the list of members.
	derivedKeys = []string{"member-name", "wait-members"}

	// A member's name goes into file names as it is.
	memberName  = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)
	programName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)
)

func isMemberName(name string) bool { return memberName.MatchString(name) && len(name) <= 64 }

type parser struct {
	*Rig
	visits int
}

type pair struct{ key, value *yaml.Node }

func (p *parser) place(n *yaml.Node) string { return p.File + ":" + strconv.Itoa(n.Line) }

func (p *parser) fail(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s: %s", p.place(n), words.Printable(fmt.Sprintf(format, args...)))
}

func (p *parser) visit(n *yaml.Node) error {
	p.visits++
	if p.visits > maxVisits {
		return p.fail(n, "over the limit of %d keys and values", maxVisits)
	}
	return nil
}

// keyName spells a key as a flag, without its dashes.
func keyName(key *yaml.Node) string {
	return strings.TrimPrefix(strings.ReplaceAll(foldedName(key), "_", "-"), "--")
}

func foldedName(key *yaml.Node) string { return strings.ToLower(exactName(key)) }
func exactName(key *yaml.Node) string  { return strings.TrimSpace(yamldoc.Unalias(key).Value) }
func isNull(n *yaml.Node) bool         { return n.Tag == "!!null" }

// pairs returns a mapping's own keys, and then those of any "<<" that are not among them.
// Two keys are the same if name says so. An empty node has no keys.
func (p *parser) pairs(n *yaml.Node, name func(*yaml.Node) string, example string, merges int) ([]pair, error) {
	switch {
	case isNull(n):
		return nil, nil
	case n.Kind != yaml.MappingNode:
		return nil, p.fail(n, "expected keys with values, such as %q", example)
	case merges > maxMerges:
		return nil, p.fail(n, "<< goes through more than %d mappings", maxMerges)
	}
	var all []pair
	var bases []*yaml.Node
	seen := map[string]*yaml.Node{}
	for kv := range slices.Chunk(n.Content, 2) {
		key, value := kv[0], yamldoc.Unalias(kv[1])
		if err := p.visit(key); err != nil {
			return nil, err
		}
		switch first := seen[name(key)]; {
		case key.Tag == "!!merge":
			bases = append(bases, items(value)...)
		case first != nil:
			return nil, p.fail(key, "%.64s is given twice, first on line %d", exactName(key), first.Line)
		default:
			all, seen[name(key)] = append(all, pair{key, value}), key
		}
	}
	for _, base := range bases {
		if err := p.visit(base); err != nil {
			return nil, err
		}
		merged, err := p.pairs(yamldoc.Unalias(base), name, example, merges+1)
		if err != nil {
			return nil, err
		}
		for _, kv := range merged {
			if seen[name(kv.key)] == nil {
				all, seen[name(kv.key)] = append(all, kv), kv.key
			}
		}
	}
	return all, nil
}

// items returns the items of a list, or else the one value.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

func (p *parser) top(root *yaml.Node) error {
	if root == nil {
		return fmt.Errorf("%s is empty; 'fgtime init' writes a rig file to start from", p.File)
	}
	pairs, err := p.pairs(root, keyName, "model-hz: 120", 0)
	if err != nil {
		return err
	}
	// A newer file may have keys that this release lacks, so its version is judged first.
	for _, kv := range pairs {
		if keyName(kv.key) == versionKey && props.Untyped(kv.value.Value).Float() != Version {
			return p.fail(kv.key, "this fgtime reads rig files of version %d, and not %.20q", Version, kv.value.Value)
		}
	}
	for _, kv := range pairs {
		switch keyName(kv.key) {
		case versionKey:
		case membersKey:
			err = p.readMembers(kv.value)
		default:
			err = p.setting(&p.common, kv)
		}
		if err != nil {
			return err
		}
	}
	if len(p.members) == 0 {
		return fmt.Errorf(`%s lists no members, as in "members: {left: {}, right: {}}"`, p.File)
	}
	return nil
}

func (p *parser) readMembers(n *yaml.Node) error {
	pairs, err := p.pairs(n, foldedName, "left: {http: 8080}", 0)
	if err != nil {
		return err
	}
	for i, kv := range pairs {
		m := member{name: exactName(kv.key)}
		switch {
		case i == MaxMembers:
			return p.fail(kv.key, "over the limit of %d members", MaxMembers)
		case !isMemberName(m.name):
			return p.fail(kv.key, "%.80q is no name for a member: use up to 64 letters, digits, '.', '_' and '-'", m.name)
		case kv.value.Kind != yaml.MappingNode && !isNull(kv.value) && slices.Contains(p.keys(), keyName(kv.key)):
			return p.fail(kv.key, "%s stands where a member's name should: indent it below its member", m.name)
		}
		if m.entries, err = p.readMember(kv.value); err != nil {
			return err
		}
		p.members = append(p.members, m)
	}
	return nil
}

func (p *parser) readMember(n *yaml.Node) (entries []entry, err error) {
	pairs, err := p.pairs(n, keyName, "http: 8080", 0)
	if err != nil {
		return nil, err
	}
	for _, kv := range pairs {
		if key := keyName(kv.key); slices.Contains(rigKeys, key) || key == versionKey || key == membersKey {
			return nil, p.fail(kv.key, "%s is the whole rig's: move it to the top of the file", key)
		}
		if err := p.setting(&entries, kv); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (p *parser) keys() []string {
	own := []string{versionKey, membersKey, programsKey, configKey, propKey}
	return slices.Concat(own, slices.Sorted(maps.Keys(p.specs)), optionKeys)
}

// setting adds the entries of one key.
func (p *parser) setting(entries *[]entry, kv pair) error {
	key := keyName(kv.key)
	spec, declared := p.specs[key]
	switch {
	case key == programsKey:
		return p.programs(entries, kv.value)
	case key == propKey:
		return p.properties(entries, kv)
	case slices.Contains(derivedKeys, key):
		return p.fail(kv.key, "%s follows from the list of members: leave it out", key)
	case !declared && key != configKey && !slices.Contains(optionKeys, key):
		return p.unknown(kv.key, p.keys(), "the keys are the flags of 'fgtime run', and prop sets any property")
	}
	values, err := p.values(kv, key == configKey || isList(spec))
	for _, value := range values {
		flag := load.Flag{Name: p.place(value), Path: strings.TrimSuffix(spec.Path, "[N]"), Values: []string{value.Value}}
		*entries = append(*entries, entry{key, flag})
	}
	return err
}

func (p *parser) unknown(key *yaml.Node, known []string, advice string) error {
	name := keyName(key)
	meant := words.Nearest(name, known, min(3, 1+len(name)/4))
	if i := slices.IndexFunc(known, func(k string) bool { return strings.HasPrefix(k, name+"-") }); meant == "" && i >= 0 {
		meant = known[i]
	}
	if meant != "" {
		advice = "did you mean " + meant + "?"
	}
	return p.fail(key, "unknown key %.64q; %s", exactName(key), advice)
}

// values returns a key's value, or the items of its list.
func (p *parser) values(kv pair, repeats bool) ([]*yaml.Node, error) {
	var values []*yaml.Node
	for _, item := range items(kv.value) {
		item = yamldoc.Unalias(item)
		switch err := p.visit(item); {
		case err != nil:
			return nil, err
		case isNull(item):
			return nil, p.fail(kv.key, "%.64s has no value", exactName(kv.key))
		case item.Kind != yaml.ScalarNode:
			return nil, p.fail(item, "%.64s takes values as a flag does, and not keys or a list within a list", exactName(kv.key))
		case len(item.Value) > props.MaxText:
			return nil, p.fail(item, "the value is over the limit of %d bytes", props.MaxText)
		}
		values = append(values, item)
	}
	if !repeats && len(values) != 1 {
		return nil, p.fail(kv.key, "%.64s takes one value, not a list", exactName(kv.key))
	}
	return values, nil
}

// properties reads a mapping from paths to values, or PATH=VALUE as the flag takes it.
func (p *parser) properties(entries *[]entry, kv pair) error {
	add := func(at *yaml.Node, text string) error {
		flag, err := load.ParseFlag(p.place(at), text)
		*entries = append(*entries, entry{propKey, flag})
		return err
	}
	if kv.value.Kind != yaml.MappingNode {
		values, err := p.values(kv, true)
		for _, value := range values {
			if err := add(value, value.Value); err != nil {
				return err
			}
		}
		return err
	}
	pairs, err := p.pairs(kv.value, exactName, "", 0)
	for _, property := range pairs {
		values, err := p.values(property, false)
		if err != nil {
			return err
		}
		if err := add(property.key, exactName(property.key)+"="+values[0].Value); err != nil {
			return err
		}
	}
	return err
}

func (p *parser) programs(entries *[]entry, n *yaml.Node) error {
	pairs, err := p.pairs(n, exactName, "pilot: {command: [python3, pilot.py]}", 0)
	for _, program := range pairs {
		if err := p.program(entries, program); err != nil {
			return err
		}
	}
	return err
}

func (p *parser) program(entries *[]entry, program pair) error {
	name := exactName(program.key)
	if !programName.MatchString(name) {
		return p.fail(program.key, "%.80q is no name for a program: start with a letter, and use letters, digits, '.', '_' and '-'",
			name)
	}
	specs := map[string]props.Spec{}
	for _, spec := range p.tree.Specs() {
		if key, ok := strings.CutPrefix(spec.Path, programsRoot+"*/"); ok {
			specs[strings.TrimSuffix(key, "[N]")] = spec
		}
	}
	pairs, err := p.pairs(program.value, keyName, "command: [python3, pilot.py]", 0)
	if err == nil && len(pairs) == 0 {
		return p.fail(program.key, "the program %s needs a command, as in {command: [python3, pilot.py]}", name)
	}
	for _, kv := range pairs {
		spec, known := specs[keyName(kv.key)]
		if !known {
			keys := slices.Sorted(maps.Keys(specs))
			return p.unknown(kv.key, keys, "a program has "+strings.Join(keys, ", "))
		}
		values, err := p.values(kv, isList(spec))
		if err != nil {
			return err
		}
		if len(values) == 0 {
			return p.fail(kv.key, "%s has no value", keyName(kv.key))
		}
		flag := load.Flag{Name: p.place(kv.key), Path: programsRoot + name + "/" + keyName(kv.key)}
		for _, value := range values {
			flag.Values = append(flag.Values, value.Value)
		}
		*entries = append(*entries, entry{programsKey, flag})
	}
	return err
}

func isList(spec props.Spec) bool { return strings.HasSuffix(spec.Path, "[N]") }
