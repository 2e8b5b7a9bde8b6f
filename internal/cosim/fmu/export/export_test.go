package export_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/cosim/fmu/archive"
	"github.com/fgtime/fgtime/internal/cosim/fmu/export"
	"github.com/fgtime/fgtime/steadyclock"
)

func TestWithoutACompilerTheFMUHasSourcesOnly(t *testing.T) {
	t.Setenv("CC", "")
	t.Setenv("PATH", "")
	path := filepath.Join(t.TempDir(), "my rig.fmu")
	model, err := export.New(path, export.Options{
		Address: "5600", Rate: steadyclock.Hz(100),
		Get: []string{"bool:/gear/down", "/step"}, Set: []string{"string:gear/down", "int:/engine[1]/rpm"},
	})
	if err != nil {
		t.Fatal(err)
	}
	var content bytes.Buffer
	if platform, err := model.Write(t.Context(), &content); platform != "" || err != nil {
		t.Fatalf("got %q, %v", platform, err)
	}
	if err := os.WriteFile(path, content.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	a, err := archive.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	var got []string
	for _, v := range a.Variables[8:] {
		got = append(got, v.Causality+" "+v.Kind.String()+" "+v.Name)
	}
	const want = "output Int32 run, output Boolean gear_down, output Float64 step_out, " +
		"input String gear_down_in, input Int32 engine_1_rpm"
	if a.Identifier != "my_rig" || len(a.Platforms()) > 0 || strings.Join(got, ", ") != want {
		t.Errorf("%s has %v and %q", a.Identifier, a.Platforms(), got)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, opts := range map[string]export.Options{
		"--address":                 {Address: "rig"},
		"--name must":               {Address: "5600", Name: "two words"},
		"the type is not":           {Address: "5600", Get: []string{"real:/a"}},
		"not a property path":       {Address: "5600", Set: []string{`/a"b`}},
		"needs the path":            {Address: "5600", Set: []string{""}},
		"has that property already": {Address: "5600", Get: []string{"/a", "int:/a[0]"}},
		"over the limit of 250":     {Address: "5600", Get: make([]string, 251)},
	} {
		opts.Rate = steadyclock.Hz(120)
		if _, err := export.New("rig.fmu", opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
