package fmu

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/cosim/fmu/archive"
	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
)

func TestNamesBecomePaths(t *testing.T) {
	names := &namer{taken: map[string]bool{}}
	for _, c := range []struct {
		name       string
		dimensions []int
		want       string
	}{
		{"body.frame_a.r", nil, "/body/frame_a/r"},
		{"wheel[2].v[3]", nil, "/wheel[2]/v[3]"},
		{"R[1,2]", nil, "/R_1[2]"},
		{"der(body.v[1])", nil, "/der/body/v[1]"},
		{"der(der(x))", nil, "/der/der/x"},
		{"der(y, 2)", nil, "/der/der/y"},
		{"air speed/2", nil, "/air_speed_2"},
		{"3d", nil, "/_3d"},
		{"v", []int{2}, "/v /v[1]"},
		{"A", []int{2, 2}, "/A_0 /A_0[1] /A_1 /A_1[1]"},
		{"v[0]", nil, "/v_2"},
		{"R_1[2]", nil, "/R_1_2[2]"},
	} {
		if got := strings.Join(names.paths(c.name, c.dimensions), " "); got != c.want {
			t.Errorf("%s became %s, not %s", c.name, got, c.want)
		}
	}
}

func TestNamesThatAllCollideTakeNoLongerThanOthers(t *testing.T) {
	names, count := &namer{taken: map[string]bool{}}, 0
	name := func() string {
		count++
		return names.paths(string(rune('一'+count))+"度", nil)[0]
	}
	for range 5000 {
		name()
	}
	// Each path that is tried is allocated.
	if tries := testing.AllocsPerRun(1, func() { name() }); tries > 100 {
		t.Errorf("one more name takes %v allocations", tries)
	}
	if got := name(); got != "/___5003" {
		t.Errorf("name %d became %s", count, got)
	}
}

func TestAnyNamesGetPlainPathsOfTheirOwn(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		names, seen := &namer{folder: "/fmu/m", taken: map[string]bool{}}, map[string]bool{}
		pieces := rapid.SampledFrom([]string{"a", "_2", ".", "[0]", "[1]", "[0,1]", "der(", ")", "é", "/", "'", "-"})
		for _, parts := range rapid.SliceOf(rapid.SliceOfN(pieces, 1, 5)).Draw(t, "names") {
			dimensions := rapid.SliceOfN(rapid.IntRange(0, 2), 0, 2).Draw(t, "dimensions")
			for _, path := range names.paths(strings.Join(parts, ""), dimensions) {
				if plain, err := props.Resolve("/", path); plain != path || seen[path] {
					t.Fatalf("%q got %s, which is taken or reads as %s, %v", parts, path, plain, err)
				}
				seen[path] = true
			}
		}
	})
}

func layOutWith(given map[string]string) ([]*variable, error) {
	parameter := func(name string, kind wire.Kind, start ...string) archive.Variable {
		return archive.Variable{Name: name, Kind: kind, Causality: "parameter", Variability: "fixed", Start: start}
	}
	gains, size := parameter("gains", wire.Float64, "1", "2"), parameter("n", wire.UInt64, "2")
	mass, mode := parameter("mass", wire.Float32, "1"), parameter("mode", wire.Int32, "1")
	gains.Dimensions, size.Ref = []archive.Dimension{{Ref: new(uint32(7))}}, 7
	mass.Min, mass.Max, mass.Aliases = new(0.1), new(0.7), []string{"m"}
	mode.Items = []archive.Item{{Name: "off", Value: 1}, {Name: "on", Value: 2}}
	d := &archive.Description{Variables: []archive.Variable{
		gains, size, mass, mode, parameter("small", wire.Int8, "0"), parameter("flag", wire.IntBoolean, "false"),
		parameter("label", wire.String, ""), {Name: "y", Causality: "output"},
	}}
	return layOut(d, "", func(path string) props.Value {
		if text, ok := given[path]; ok {
			return props.Untyped(text)
		}
		return props.Value{}
	})
}

func TestGivenValuesTakeTheVariablesTypes(t *testing.T) {
	variables, err := layOutWith(map[string]string{
		"/n": "3", "/gains[1]": "5", "/m": "0.7", "/mode": "on", "/flag": "yes", "/label": " 007",
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range [][]props.Value{
		{props.Of(1.0), props.Of(5.0), props.Of(2.0)}, {props.Of(int64(3))}, {props.Of(float32(0.7))}, {props.Of(2)},
		nil, {props.Of(true)}, {props.Of(" 007")}, nil,
	} {
		if !slices.Equal(variables[i].given, want) {
			t.Errorf("%s starts as %v, not %v", variables[i].Name, variables[i].given, want)
		}
	}
}

func TestAValueThatDoesNotFitIsRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"/gains=fast":  `/gains: refused "fast": not a finite number, and the variable's type is Float64`,
		"/small=1.5":   "not a whole number",
		"/small=128":   "out of the range -128 to 127",
		"/flag=2":      "not true or false",
		"/mass=0.09":   "below the FMU's minimum of 0.1",
		"/m=1":         "above the FMU's maximum of 0.7",
		"/mode=3":      `not one of "off" (1), "on" (2)`,
		"/y=1":         "/y cannot be given a value",
		"/n=-1":        "out of the range 0 to",
		"/n=900000000": `"gains" takes it over the limit of 100000 values`,
	} {
		path, value, _ := strings.Cut(setting, "=")
		if _, err := layOutWith(map[string]string{path: value}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", setting, err, want)
		}
	}
}

func TestAnFMUIsNamedAfterItsFile(t *testing.T) {
	for text, want := range map[string][2]string{
		"models/Plant.fmu":   {"Plant", "models/Plant.fmu"},
		"pid=a=b.fmu":        {"pid", "a=b.fmu"},
		"./k=2/6 DOF v1.fmu": {"_6_DOF_v1", "./k=2/6 DOF v1.fmu"},
	} {
		if name, file := splitFile(text); [2]string{name, file} != want {
			t.Errorf("%s gave %s and %s", text, name, file)
		}
	}
}

func TestAUInt64IsNeverCutDown(t *testing.T) {
	described := archive.Variable{Name: "id", Kind: wire.UInt64, Causality: "input", Start: []string{"9223372036854775808"}}
	d := &archive.Description{Variables: []archive.Variable{described}}
	if _, err := layOut(d, "", func(string) props.Value { return props.Value{} }); !errors.Is(err, wire.ErrTooLarge) {
		t.Errorf("an input's start value: %v", err)
	}

	in, v := &instance{}, &variable{Variable: &described, nodes: make([]*props.Node, 1)}
	reply := bytes.Repeat([]byte{0xff}, 9)
	if rest, err := in.cut(v, reply); err != nil || len(rest) != 1 || in.values[0].Type() != props.None {
		t.Errorf("a variable that is only shown: %v, %v, %v", in.values, rest, err)
	}
	v.used = true
	if _, err := in.cut(v, reply); !errors.Is(err, wire.ErrTooLarge) || !strings.Contains(err.Error(), `"id"`) {
		t.Errorf("an output: %v", err)
	}
}
