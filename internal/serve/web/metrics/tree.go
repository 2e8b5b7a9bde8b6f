package metrics

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fgtime/fgtime/props"
)

// A treeCollector reads a tree's declared properties at each scrape.
type treeCollector struct {
	tree   *props.Tree
	tables []*table
}

// A table is the declarations under one [N]. Those under none make a table with
// no path and one row.
type table struct {
	path    string
	labels  []string // the fields whose values label a row
	columns []column
}

type column struct {
	field   string // the path after the row's
	desc    *prometheus.Desc
	kind    prometheus.ValueType
	perBase float64
	state   bool
	choices []string
}

func newTreeCollector(tree *props.Tree) *treeCollector {
	c := &treeCollector{tree: tree}
	// A path with * stands for settings under names that the user chooses, and is no property itself.
	specs := slices.DeleteFunc(tree.Specs(), func(spec props.Spec) bool { return strings.Contains(spec.Path, "*") })
	for _, spec := range specs {
		if t, field := c.place(spec); t.path != "" && isLabel(spec) && strings.Count(field, "/") == 1 {
			t.labels = append(t.labels, field)
		}
	}
	taken := map[string]bool{}
	for _, spec := range specs {
		text := spec.Type >= props.String
		// One name twice would fail the whole scrape.
		if name := nameOf(spec); (!text || isState(spec)) && !taken[name] {
			taken[name] = true
			t, field := c.place(spec)
			t.add(name, field, spec, text)
		}
	}
	return c
}

func (c *treeCollector) place(spec props.Spec) (t *table, field string) {
	at, field, indexed := strings.Cut(spec.Path, "[N]")
	if !indexed {
		at, field = "", spec.Path
	}
	i := slices.IndexFunc(c.tables, func(t *table) bool { return t.path == at })
	if i < 0 {
		i, c.tables = len(c.tables), append(c.tables, &table{path: at})
	}
	return c.tables[i], field
}

func (t *table) add(name, field string, spec props.Spec, state bool) {
	var labels []string
	if t.path != "" {
		labels = append(labels, "index")
	}
	for _, label := range t.labels {
		labels = append(labels, path.Base(label))
	}
	if state {
		labels = append(labels, plain(path.Base(spec.Path)))
	}
	col := column{
		field: field, kind: prometheus.GaugeValue, perBase: unitOf(spec).perBase, state: state, choices: spec.Choices,
		desc: prometheus.NewDesc(name, spec.Path+": "+cmp.Or(spec.Meaning, "a declared property"), labels, nil),
	}
	if isCounter(spec) {
		col.kind = prometheus.CounterValue
	}
	t.columns = append(t.columns, col)
}

// Describe sends nothing, as the rows come and go.
func (*treeCollector) Describe(chan<- *prometheus.Desc) {}

// Collect sends every row of every table.
func (c *treeCollector) Collect(out chan<- prometheus.Metric) {
	for _, t := range c.tables {
		if t.path == "" {
			t.collect(out, c.values("", t), nil)
			continue
		}
		parent, err := c.tree.Find(path.Dir(t.path))
		if err != nil {
			continue // It has never had a row.
		}
		for _, row := range parent.Children() {
			if row.Name() != path.Base(t.path) {
				continue
			}
			labels := []string{strconv.Itoa(row.Index())}
			for _, field := range t.labels {
				labels = append(labels, labelText(c.tree.Get(row.Path()+field)))
			}
			t.collect(out, c.values(row.Path(), t), labels)
		}
	}
}

// values reads a row at one moment. It returns nil if the row has just gone.
func (c *treeCollector) values(row string, t *table) []props.Value {
	nodes := make([]*props.Node, len(t.columns))
	for i, col := range t.columns {
		var err error
		nodes[i], err = c.tree.Find(row + col.field)
		if err != nil {
			return nil
		}
	}
	return c.tree.Values(nodes...)
}

func (t *table) collect(out chan<- prometheus.Metric, values []props.Value, labels []string) {
	for i, v := range values {
		col := &t.columns[i]
		send := func(x float64, state ...string) {
			metric, err := prometheus.NewConstMetric(col.desc, col.kind, x, slices.Concat(labels, state)...)
			if err != nil {
				metric = prometheus.NewInvalidMetric(col.desc, err)
			}
			out <- metric
		}
		if !col.state {
			send(v.Float() / col.perBase)
			continue
		}
		now := labelText(v)
		if now != "" {
			send(1, now)
		}
		for _, choice := range col.choices {
			if choice != now {
				send(0, choice)
			}
		}
	}
}

func labelText(v props.Value) string { return strings.ToValidUTF8(v.String(), "\ufffd") }
