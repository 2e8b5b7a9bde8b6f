package fmu_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fgtime/fgtime/internal/cosim/fmu"
	"github.com/fgtime/fgtime/internal/cosim/fmu/archive"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/session"
)

// The tests that load a library need a C compiler, and are in tests/peers/fmu.
const description = `<fmiModelDescription fmiVersion="3.0" modelName="Tank">
<CoSimulation modelIdentifier="Tank"/>
<ModelVariables>
<Float64 name="pipe.width" valueReference="0" causality="parameter" start="0.1" unit="m" description="a&#9;b"/>
<Int16 name="level" valueReference="1" causality="output"><Dimension start="2"/><Alias name="h"/></Int16>
</ModelVariables>
</fmiModelDescription>`

func tank(t *testing.T) string {
	t.Helper()
	var content bytes.Buffer
	w, here := zip.NewWriter(&content), archive.PlatformOf(runtime.GOOS, runtime.GOARCH)
	err := w.AddFS(fstest.MapFS{
		"modelDescription.xml": {Data: []byte(description)}, "binaries/" + here.FMI3 + "/Tank" + here.Extension: {},
	})
	path := filepath.Join(t.TempDir(), "Tank.fmu")
	if err := errors.Join(err, w.Close(), os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestShowListsEachProperty(t *testing.T) {
	var out strings.Builder
	if err := fmu.Show(&out, "t="+tank(t)); err != nil {
		t.Fatal(err)
	}
	const want = `property type causality set start unit description ` +
		`/fmu/t/pipe/width Float64 parameter at start 0.1 m a\tb ` +
		`/fmu/t/level Int16 output never /fmu/t/h the same as /fmu/t/level ` +
		`/fmu/t/level[1] Int16 output never /fmu/t/h[1] the same as /fmu/t/level[1]`
	if !strings.HasSuffix(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Errorf("got\n%s", &out)
	}
}

func TestAFailedStartLeavesOnlyTheUsersValues(t *testing.T) {
	t.Setenv("PATH", "")
	s := session.New()
	err := s.Tree().Apply(
		props.Write{Path: "/sim/time/fmu/file", Value: props.Of(tank(t))},
		props.Write{Path: "/fmu/Tank/pipe/width", Value: props.Of(0.3)})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		err := s.Start(t.Context(), session.Options{})
		if !errors.Is(err, session.ErrInput) || !strings.Contains(err.Error(), "needs the program fgtime-fmu") {
			t.Fatalf("got %v", err)
		}
		width, level := s.Tree().Get("/fmu/Tank/pipe/width"), s.Tree().Get("/fmu/Tank/level")
		if width != props.Of(0.3) || level.Type() != props.None {
			t.Errorf("the tree has a width of %v and a level of %v", width, level)
		}
	}
}
