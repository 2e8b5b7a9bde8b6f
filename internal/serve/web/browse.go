package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// maxRows is how many properties the dashboard lists at once.
const maxRows = 500

// A listing is a node's children, a leaf itself, or what a search found.
type listing struct {
	Total int   `json:"total"`
	Rows  []row `json:"rows"`
}

// A row has its value as text, which keeps JavaScript from rounding a long.
type row struct {
	Path     string   `json:"path"`
	Children int      `json:"children"`
	Type     string   `json:"type"`
	Value    string   `json:"value"`
	Writable bool     `json:"writable"`
	Access   string   `json:"access,omitempty"`
	Unit     string   `json:"unit,omitempty"`
	Range    string   `json:"range,omitempty"`
	Meaning  string   `json:"meaning,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	// AliasOf is set for another name of a property, whose row then has no value.
	AliasOf string `json:"aliasOf,omitempty"`
}

func (s *server) listProperties(w http.ResponseWriter, r *http.Request) error {
	var found []props.Snapshot
	if words := strings.Fields(strings.ToLower(r.URL.Query().Get("find"))); len(words) > 0 {
		found = search(s.env.Tree, words)
	} else {
		n, err := s.env.Tree.Find(r.URL.Query().Get("path"))
		if err != nil {
			return err
		}
		at := n.Target().Snapshot(1)
		found = at.Children
		if len(found) == 0 && at.Value.Type() != props.None {
			found = []props.Snapshot{at}
		}
		slices.SortFunc(found, func(a, b props.Snapshot) int {
			return cmp.Or(min(b.NumChildren, 1)-min(a.NumChildren, 1),
				cmp.Compare(a.Node.Name(), b.Node.Name()), a.Node.Index()-b.Node.Index())
		})
	}
	list := listing{Total: len(found), Rows: []row{}}
	for _, at := range found[:min(len(found), maxRows)] {
		list.Rows = append(list.Rows, rowOf(at))
	}
	reply(w, http.StatusOK, list)
	return nil
}

// search finds the values that have every word in their path or meaning. An alias finds its property.
func search(tree *props.Tree, words []string) (found []props.Snapshot) {
	seen := map[*props.Node]bool{}
	walk(tree.Root().Snapshot(props.MaxDepth), func(at props.Snapshot) {
		spec, _ := at.Node.Spec()
		text := strings.ToLower(at.Node.Path() + " " + spec.Meaning)
		if at.Value.Type() != props.None && !seen[at.Node.Target()] &&
			!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			at.Node = at.Node.Target()
			found, seen[at.Node] = append(found, at), true
		}
	})
	return found
}

func rowOf(at props.Snapshot) row {
	if target := at.Node.Target(); target != at.Node {
		return row{Path: at.Node.Path(), Type: props.None.String(), AliasOf: target.Path()}
	}
	r := row{Path: at.Node.Path(), Children: at.NumChildren, Type: at.Value.Type().String(), Value: at.Value.String()}
	_, refusal := at.Node.Check(at.Value)
	r.Writable = refusal == nil && (at.Value.Type() != props.None || at.NumChildren == 0)
	if spec, declared := at.Node.Spec(); declared {
		r.Writable = r.Writable && spec.Access == props.Live
		r.Access, r.Unit, r.Range = spec.Access.String(), spec.Unit, spec.Range()
		r.Meaning, r.Choices = spec.Meaning, spec.Choices
	}
	return r
}
