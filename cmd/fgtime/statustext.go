package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/feature"
)

func statusNumber(n propclient.Node, name string) float64 { return n.Find(name).Value.Float() }

func (s rigStatus) print(out io.Writer, verdict health.Verdict) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "verdict\t%s\n", verdict.Level)
	for _, reason := range verdict.Reasons {
		fmt.Fprintf(w, "\t%s\n", reason)
	}
	s.printSimTime(w)
	s.printClock(w)
	s.printMembers(w)
	s.printModels(w)
	s.printLinks(w)
	return w.Flush()
}

func (s rigStatus) printSimTime(w io.Writer) {
	waiting, motion := statusText(s.time, "stepped/waiting-for"), "running"
	switch {
	case waiting != "":
		motion = "held for " + waiting
	case s.time.Find("grid/paused").Value.Bool():
		motion = "paused"
	}
	speed := fmt.Sprintf("speed %g", s.speed)
	if s.flatOut {
		speed = fmt.Sprintf("flat out, at speed %.1f", s.speed)
	}
	fmt.Fprintf(w, "sim time\t%.3f s in run %.0f, %s, %s\n",
		statusNumber(s.time, "elapsed-sec"), statusNumber(s.time, "grid/run"), motion, speed)
	if date := statusText(s.time, "gmt"); date != "" {
		fmt.Fprintf(w, "date\t%sZ\n", date)
	}
	if at := statusText(s.time, "control/resume-at"); at != "" {
		fmt.Fprintf(w, "resumes at\t%s\n", at)
	}
	if at := statusNumber(s.time, "control/pause-at-sec"); at != 0 {
		fmt.Fprintf(w, "pauses at\t%.3f s\n", at)
	}
}

func (s rigStatus) printClock(w io.Writer) {
	sync := s.time.Find("sync")
	state := statusText(sync, "state")
	switch {
	case state == "free" && statusNumber(s.time, "group/size") > 0:
		fmt.Fprint(w, "clock\tthis host's own, and the rig's reference\n")
	case state == "free":
		fmt.Fprint(w, "clock\tfree, on this host's own time\n")
	case state == "acquiring":
		fmt.Fprint(w, "clock\tacquiring\n")
	default:
		fmt.Fprintf(w,
			"clock\t%s\nsource\t%s\noffset\t%+.3f ms\nerror bound\t%.3f ms\nfrequency\t%+.2f ppm\nround trip\t%.3f ms\n",
			state, cmp.Or(statusText(sync, "source"), "none"), statusNumber(sync, "offset-ms"),
			statusNumber(sync, "error-bound-ms"), statusNumber(sync, "frequency-ppm"), statusNumber(sync, "round-trip-ms"))
	}
	for _, server := range s.rows("sync", "server") {
		if problem := statusText(server, "problem"); problem != "" {
			fmt.Fprintf(w, "not used\t%s: %s\n", statusText(server, "name"), problem)
		}
	}
}

func (s rigStatus) printMembers(w io.Writer) {
	for i, m := range s.rows("group", "member") {
		if i == 0 {
			fmt.Fprint(w, "\nmember\taddress\trole\tverdict\tclock\toffset ms\tbound ms\tlate p50 µs\tlate p99 µs\n")
		}
		fmt.Fprintf(w, "%s\t%s\t", statusText(m, "name"), statusText(m, "address"))
		role, state := "follower", statusText(m, "state")
		if state == "left" || state == "failed" || state == "lost" {
			fmt.Fprintf(w, "%s\t-\t-\t-\t-\t-\t-\n", state)
			continue
		}
		if m.Find("reference").Value.Bool() {
			role = "reference"
		}
		if state == "free" {
			state = "own"
		}
		if m.Find("self").Value.Bool() {
			role += ", self"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%+.3f\t%.3f\t%.0f\t%.0f\n", role, cmp.Or(statusText(m, "verdict"), "-"), state,
			statusNumber(m, "offset-ms"), statusNumber(m, "error-bound-ms"),
			statusNumber(m, "late-p50-us"), statusNumber(m, "late-p99-us"))
	}
}

func (s rigStatus) ownName() string {
	for _, m := range s.rows("group", "member") {
		if m.Find("self").Value.Bool() {
			return statusText(m, "name")
		}
	}
	return "this session"
}

// printModels shows how much of its step each model uses, so that a user sees who makes the rig late.
func (s rigStatus) printModels(w io.Writer) {
	header := "\non\tmodel\t% of its step\tat p99\n"
	line := func(member, model string, median, p99 float64) {
		fmt.Fprintf(w, "%s%s\t%s\t%.1f\t%.1f\n", header, member, model, median, p99)
		header = ""
	}
	for _, p := range s.rows("stepped", "participant") {
		line(s.ownName(), statusText(p, "name"), statusNumber(p, "used-p50-percent"), statusNumber(p, "used-p99-percent"))
	}
	for _, m := range s.rows("group", "member") {
		for text := range strings.SplitSeq(statusText(m, "usage"), ", ") {
			var model string
			var median, p99 float64
			// A list that was too long for the member's message ends in the middle of a model.
			if _, err := fmt.Sscan(text, &model, &median, &p99); err == nil && !m.Find("self").Value.Bool() &&
				!strings.HasSuffix(text, "...") {
				line(statusText(m, "name"), model, median, p99)
			}
		}
	}
}

// printLinks lists this session's links with their details, and then those that other members tell of.
func (s rigStatus) printLinks(w io.Writer) {
	header, self, members := "\non\tlink\n", s.ownName(), s.rows("group", "member")
	line := func(member, link string) {
		fmt.Fprintf(w, "%s%s\t%s\n", header, member, link)
		header = ""
	}
	for _, link := range s.rows("links", "link") {
		kind, state := statusText(link, "kind"), statusText(link, "state")
		text := kind + " " + statusText(link, "name") + " " + state
		if detail := statusText(link, "detail"); detail != "" && state != "up" {
			text += ": " + detail
		}
		if state != "up" || !feature.IsPlumbing(kind) {
			line(self, text)
		}
	}
	for _, m := range members {
		for link := range strings.SplitSeq(statusText(m, "links"), ", ") {
			if link != "" && !m.Find("self").Value.Bool() {
				line(statusText(m, "name"), link)
			}
		}
	}
}
