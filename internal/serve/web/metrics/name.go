package metrics

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// A unit says how a property's unit becomes Prometheus's base unit.
type unit struct {
	suffix, base string
	perBase      float64
}

func unitOf(spec props.Spec) unit {
	switch spec.Unit {
	case "s":
		return unit{"-sec", "-seconds", 1}
	case "ms":
		return unit{"-ms", "-seconds", 1e3}
	case "µs":
		return unit{"-us", "-seconds", 1e6}
	case "ns":
		return unit{"-ns", "-seconds", 1e9}
	case "Hz":
		return unit{"-hz", "-hertz", 1}
	}
	return unit{perBase: 1}
}

// isCounter reports whether an output only rises. Any other becomes a gauge, which is the safe default.
func isCounter(spec props.Spec) bool {
	return spec.Access == props.Output && slices.Contains([]string{
		"sent", "received", "dropped", "malformed", "refused", "convergences", "wall-steps", "lost-steps",
		"late-frames", "skipped-frames", "missed-frames", "rendered-frames", "dropped-renders",
		"count", "used", "reordered", "discarded", "restarts", "slips", "overruns", "timeouts",
	}, path.Base(spec.Path))
}

// isState picks the texts that have few values. Free text would make a new
// series at each change, and may hold what a scraper should not keep.
func isState(spec props.Spec) bool {
	name := path.Base(spec.Path)
	return len(spec.Choices) > 0 || spec.Access == props.Output && (name == "state" || name == "source")
}

// isLabel picks the texts that tell the rows of a table apart.
func isLabel(spec props.Spec) bool {
	return spec.Type == props.String &&
		slices.Contains([]string{"kind", "name", "callsign", "address"}, path.Base(spec.Path))
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// nameOf makes fgtime_link_sent_total of /sim/time/links/link[N]/sent.
func nameOf(spec props.Spec) string {
	name := spec.Path
	if table, field, ok := strings.Cut(name, "[N]"); ok {
		if dir, row := path.Split(table); path.Base(dir) == row+"s" {
			table = path.Join(dir, "..", row)
		}
		name = table + field
	}
	for _, prefix := range []string{"/sim/time/", "/sim/", "/ai/models/"} {
		name = strings.TrimPrefix(name, prefix)
	}
	u := unitOf(spec)
	name = strings.TrimSuffix(name, u.suffix) + u.base
	if isCounter(spec) {
		name = strings.TrimSuffix(name, "/count") + "-total"
	}
	return plain("fgtime-" + name)
}

func plain(name string) string { return notInName.ReplaceAllString(strings.ToLower(name), "_") }
