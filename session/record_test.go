package session_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// recordValues has a program write one value in each frame, and returns the records.
func recordValues(t *testing.T, format string, values ...props.Value) string {
	t.Helper()
	s, out := session.New(), &bytes.Buffer{}
	config := "sim: {time: {record: {out: '-', format: " + format + ", property: ['own/x[0]']}}}"
	if err := s.Load(load.Sources{File: "rig.yaml", Text: []byte(config)}); err != nil {
		t.Fatal(err)
	}
	if err := s.Start(t.Context(), session.Options{Host: scripted.New(time.Unix(1e9, 0)), Stdout: out}); err != nil {
		t.Fatal(err)
	}
	for f := range s.Frames(t.Context()) {
		if err := s.Tree().Apply(props.Write{Path: "/own/x", Value: values[f.Number], Retype: true}); err != nil {
			t.Fatal(err)
		}
		if int(f.Number) == len(values)-1 {
			break
		}
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestARecordHasWhatTheProgramWroteInItsFrame(t *testing.T) {
	cases := []struct {
		value props.Value
		json  any
		csv   string
	}{
		{props.Value{}, nil, ""},
		{props.Of(1.0 / 3), 1.0 / 3, "0.3333333333333333"},
		{props.Of(float32(0.1)), 0.1, "0.1"},
		{props.Of(-1e-300), -1e-300, "-1e-300"},
		{props.Of(math.NaN()), nil, "NaN"},
		{props.Of(math.Inf(1)), nil, "Inf"},
		{props.Of(-7), -7.0, "-7"},
		{props.Of(true), true, "1"},
		{props.Untyped("2.50"), 2.5, "2.5"},
		{props.Untyped("two"), "two", "two"},
		{props.Of("=1+1"), "=1+1", "'=1+1"},
		{props.Of("a,\"b\"\n\\ é\xff"), "a,\"b\"\n\\ é\ufffd", "a,\"b\"\n\\ é\ufffd"},
	}
	var values []props.Value
	for _, c := range cases {
		values = append(values, c.value)
	}
	lines := slices.Collect(strings.Lines(recordValues(t, "jsonl", values...)))
	rows, err := csv.NewReader(strings.NewReader(recordValues(t, "csv", values...))).ReadAll()
	if err != nil || len(lines) != len(cases) || len(rows) != 1+len(cases) {
		t.Fatalf("%d lines, %d rows, %v", len(lines), len(rows), err)
	}
	last := len(rows[0]) - 1
	if rows[0][last] != "/own/x[0]" {
		t.Errorf("the column is named %s", rows[0][last])
	}
	for i, c := range cases {
		var fields map[string]any
		err := json.Unmarshal([]byte(lines[i]), &fields)
		if got, has := fields["/own/x[0]"]; err != nil || !has || got != c.json {
			t.Errorf("%v became %s (%v)", c.value, lines[i], err)
		}
		if got := rows[1+i][last]; got != c.csv {
			t.Errorf("%v became the cell %q", c.value, got)
		}
	}
	if text := recordValues(t, "csv", props.Of("007")); !strings.HasSuffix(text, `,"007"`+"\n") {
		t.Errorf("text that looks like a number is not quoted: %s", text)
	}
}

func TestABadPropertyToRecordIsRefused(t *testing.T) {
	for list, want := range map[string]string{
		"[/a, '/a[0]']": "rig.yaml:1: /sim/time/record/property /a[0] is given twice",
		"[/a b]":        "not a property path",
		"[/]":           "not the path of a property",
	} {
		s := session.New()
		err := s.Load(load.Sources{File: "rig.yaml", Text: []byte("sim: {time: {record: {property: " + list + "}}}")})
		if err == nil {
			err = s.Start(t.Context(), session.Options{Host: scripted.New(time.Unix(1e9, 0))})
		}
		if !errors.Is(err, session.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", list, err, want)
		}
	}
}
