package load

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/fgtime/fgtime/props"
)

// A tomlReader goes by the parser's nodes. Unmarshalling loses lines and order, and
// takes time quadratic in the number of keys.
type tomlReader struct {
	*document
	file    string
	parser  unstable.Parser
	counted int // bytes of the text that have been counted into line
	line    int
	given   keys
	tables  indices // how many [[tables]] each path has had
}

func readTOML(d *document, file string, text []byte) (err error) {
	r := &tomlReader{document: d, file: file, line: 1, given: keys{}, tables: indices{}}
	r.parser.Reset(text)
	for table := "/"; err == nil && r.parser.NextExpression(); {
		if n := r.parser.Expression(); n.Kind == unstable.KeyValue {
			err = r.keyValue(table, n)
		} else {
			table, err = r.table(n)
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](r.parser.Error()); ok {
		// Highlight is a subslice of text, so the difference of their capacities is its offset.
		offset := min(cap(text)-cap(syntax.Highlight), len(text))
		start := bytes.LastIndexByte(text[:offset], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], []byte("\n"))
		return fmt.Errorf("%s: %s, in %.80q", r.place(offset), syntax.Message, bytes.TrimSpace(line))
	}
	return errors.Join(err, r.parser.Error())
}

func (r *tomlReader) place(offset int) string {
	if offset > r.counted {
		r.line += bytes.Count(r.parser.Data()[r.counted:offset], []byte("\n"))
		r.counted = offset
	}
	return at(r.file, r.line)
}

// path follows a dotted key. On the way, an array of tables stands for its last one.
func (r *tomlReader) path(parent string, n *unstable.Node) (path, place string, err error) {
	path = parent
	for parts, first := n.Key(), true; err == nil && parts.Next(); first = false {
		place = r.place(int(parts.Node().Raw.Offset))
		if count := r.tables[path]; count > 1 && !first {
			path = fmt.Sprintf("%s[%d]", path, count-1)
		}
		path, err = r.child(path, string(parts.Node().Data), place)
	}
	return path, place, err
}

func (r *tomlReader) table(n *unstable.Node) (string, error) {
	path, place, err := r.path("/", n)
	if err == nil && n.Kind == unstable.ArrayTable {
		r.tables[path]++
		path, err = r.item(path, r.tables[path]-1, place)
	}
	if err != nil {
		return "", err
	}
	return path, r.given.claim(path, place)
}

func (r *tomlReader) keyValue(parent string, n *unstable.Node) error {
	path, place, err := r.path(parent, n)
	if err == nil {
		err = r.given.claim(path, place)
	}
	if err != nil {
		return err
	}
	return r.value(path, n.Value(), place)
}

func (r *tomlReader) value(path string, n *unstable.Node, place string) error {
	text := string(n.Data)
	switch n.Kind {
	case unstable.Array, unstable.InlineTable:
		return r.members(path, n, place)
	case unstable.Bool:
		return r.add(path, props.Of(text == "true"), text, place)
	case unstable.Integer, unstable.Float:
		text = strings.ReplaceAll(text, "_", "")
		v, ok := tomlNumber(text)
		if !ok {
			return fmt.Errorf("%s: %s: %.80q is not a number", place, path, n.Data)
		}
		return r.add(path, v, v.String(), place)
	}
	return r.add(path, props.Of(text), text, place)
}

func (r *tomlReader) members(path string, n *unstable.Node, place string) (err error) {
	i := 0
	for members := n.Children(); err == nil && members.Next(); i++ {
		switch member := members.Node(); member.Kind {
		case unstable.KeyValue:
			err = r.keyValue(path, member)
		case unstable.Array:
			err = nestedList(path, place)
		default:
			var item string
			item, err = r.item(path, i, place)
			if err == nil {
				err = r.value(item, member, place)
			}
		}
	}
	if i == 0 {
		return r.empty(path, place)
	}
	return err
}

var otherBase = regexp.MustCompile(`^0[xob]`)

func tomlNumber(text string) (props.Value, bool) {
	if otherBase.MatchString(text) {
		n, err := strconv.ParseInt(text, 0, 64)
		return whole(n), err == nil
	}
	if strings.HasSuffix(text, "nan") {
		text = "nan" // Go takes no sign on it.
	}
	return number(text)
}
