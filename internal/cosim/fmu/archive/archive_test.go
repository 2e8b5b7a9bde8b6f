package archive_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/fmu/archive"
	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

func sample(t testing.TB, version int) string {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("testdata/fmi%d.xml", version))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestADescriptionOfFMI2ReadsAlikeInEveryEncoding(t *testing.T) {
	want := &archive.Description{FMI: 2, Model: "Tank", Identifier: "Tank", Token: "{1}", Tolerance: 1e-6}
	want.StartTime, want.StepSize, want.LogCategories = 20, 0.01, []string{"logStatusError"}
	want.Variables = []archive.Variable{
		{
			Name: "water.T", Description: "Température", Ref: 1<<32 - 1, Kind: wire.Float64,
			Causality: "local", Start: []string{"20"}, Min: new(-273.15),
			Unit: signals.Unit{Name: "°C", Base: [7]int{4: 1}, Factor: 1, Offset: 273.15},
		},
		{
			Name: "valve", Ref: 1, Kind: wire.Int32, Causality: "input", Variability: "discrete", Start: []string{"1"},
			Items: []archive.Item{{"shut", 1}, {"open", 2}},
		},
		{
			Name: "label", Ref: 1, Kind: wire.String, Causality: "parameter", Variability: "fixed",
			Start: []string{"two words"},
		},
	}
	plain := sample(t, 2)
	latin, _ := charmap.ISO8859_1.NewEncoder().String(strings.Replace(plain, "UTF-8", "ISO-8859-1", 1))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.Replace(plain, "UTF-8", "UTF-16", 1))
	windows := "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n")
	for i, text := range []string{plain, latin, wide, windows} {
		if got, err := archive.ReadDescription(strings.NewReader(text)); !reflect.DeepEqual(got, want) {
			t.Errorf("form %d: got %+v, %v", i, got, err)
		}
	}
}

func TestADescriptionOfFMI3HasArraysAndLeavesOutClocks(t *testing.T) {
	want := &archive.Description{FMI: 3, Model: "Tank", Identifier: "Tank", Token: "{1}", InternalStep: 0.01}
	want.EventMode = true
	want.Clocks = []wire.Clock{{Ref: 5, Timing: "triggered"}, {Ref: 7, Timed: true, Timing: "constant", Interval: 0.5}}
	want.Variables = []archive.Variable{
		{
			Name: "n", Ref: 1, Kind: wire.UInt64, Causality: "structuralParameter", Variability: "fixed",
			Start: []string{"2"},
		},
		{
			Name: "A", Aliases: []string{"gains"}, Ref: 2, Kind: wire.Float32, Causality: "parameter",
			Variability: "tunable", Start: []string{"1", "2", "3", "4"},
			Dimensions: []archive.Dimension{{Size: 2}, {Ref: new(uint32(1))}},
		},
		{
			Name: "label", Ref: 3, Kind: wire.String, Causality: "parameter", Variability: "fixed",
			Start: []string{"two words"},
		},
	}
	if got, err := archive.ReadDescription(strings.NewReader(sample(t, 3))); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// An entry's size is what its header claims, if that is not 0.
type entry struct {
	name, content string
	size          uint64
	mode          os.FileMode
}

func zipFile(t *testing.T, entries ...entry) string {
	t.Helper()
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, e := range entries {
		header, create := &zip.FileHeader{Name: e.name, UncompressedSize64: e.size}, w.CreateHeader
		header.SetMode(e.mode)
		if e.size > 0 {
			header.CompressedSize64, create = uint64(len(e.content)), w.CreateRaw
		}
		file, err := create(header)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(file, e.content)
	}
	path := filepath.Join(t.TempDir(), "tank.fmu")
	if w.Close() != nil || os.WriteFile(path, buf.Bytes(), 0o600) != nil {
		t.Fatal("cannot write " + path)
	}
	return path
}

func described(text string) entry { return entry{name: "modelDescription.xml", content: text} }

func TestAFileThatCannotBeUsedIsNamedForWhatItIs(t *testing.T) {
	good, half := described(sample(t, 2)), entry{name: "half", size: 1 << 30}
	edited := func(from, to string) string {
		return zipFile(t, described(strings.Replace(good.content, from, to, 1)))
	}
	for want, path := range map[string]string{
		"not an FMU: it is no zip file":         "testdata/fmi2.xml",
		"not a regular file":                    "testdata",
		"no modelDescription.xml at the top":    zipFile(t, entry{name: "tank/modelDescription.xml"}),
		"has no <fmiModelDescription>":          zipFile(t, described("")),
		"modelDescription.xml:4: XML syntax":    edited(`"Tank" can`, `Tank can`),
		`FMI version "1.0"`:                     edited(`"2.0"`, `"1.0"`),
		"for model exchange only":               edited(`<CoSimulation`, `<Other`),
		`"water.T" has the valueReference "x5"`: edited(`429496729`, `x`),
		`"label" has no type that FMI 2 knows`:  edited(`<String`, `<Text`),
		`"../up" would be unpacked outside`:     zipFile(t, good, entry{name: "../up"}),
		`"/top" would be unpacked outside`:      zipFile(t, good, entry{name: "/top"}),
		`"a\\..\\..\\up" would be unpacked`:     zipFile(t, good, entry{name: `a\..\..\up`}),
		"more than the limit of 2 GiB":          zipFile(t, good, half, half),
		"over the limit of 64 MiB":              zipFile(t, entry{name: good.name, size: 65 << 20}),
	} {
		if _, err := archive.Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func open(t *testing.T, entries ...entry) *archive.Archive {
	t.Helper()
	a, err := archive.Open(zipFile(t, append(entries, described(sample(t, 2)))...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a
}

func TestTheLibraryIsChosenByPlatform(t *testing.T) {
	a := open(t, entry{name: `binaries\win64\Tank.dll`}, entry{name: "binaries/linux64/"},
		entry{name: "binaries/darwin64/Tank.dylib"}, entry{name: "binaries/aarch64-darwin/Tank.dylib"})
	for platform, want := range map[archive.Platform]string{
		archive.PlatformOf("windows", "amd64"): "binaries/win64/Tank.dll",
		archive.PlatformOf("darwin", "amd64"):  "binaries/darwin64/Tank.dylib",
		archive.PlatformOf("darwin", "arm64"):  "binaries/aarch64-darwin/Tank.dylib",
		archive.PlatformOf("linux", "amd64"): "it has no library for this system (binaries/linux64/Tank.so); " +
			"it has libraries for aarch64-darwin, darwin64, win64",
	} {
		got, err := a.Library(platform)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%v: got %s", platform, got)
		}
	}
}

func TestAMisnamedLibraryIsNamed(t *testing.T) {
	_, err := open(t, entry{name: "binaries/linux64/libTank.so"}).Library(archive.PlatformOf("linux", "amd64"))
	const want = `its library must be named Tank.so, after its modelIdentifier, but binaries/linux64 holds "libTank.so"`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func link(name, target string) entry { return entry{name: name, content: target, mode: os.ModeSymlink} }

func TestUnpackingKeepsEmptyFoldersAndTheLinksThatStayInside(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a link needs a privilege there")
	}
	folder := t.TempDir()
	a := open(t, entry{name: "resources/out/"}, entry{name: "data/table", content: "1 2"},
		link("resources/first", "second"), link("resources/second", "tables/table"), link("resources/tables", "../data"),
		link("resources/top", ".."), link("resources/through", "top/.."), link("resources/absolute", folder))
	if err := a.Unpack(folder); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"first": "1 2", "through": "top/..", "absolute": folder} {
		if got, err := os.ReadFile(filepath.Join(folder, "resources", name)); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
	if _, err := os.ReadDir(filepath.Join(folder, "resources", "out")); err != nil {
		t.Error(err)
	}
	err := open(t, link("binaries/linux64/Tank.so", "../../../Tank.so")).Unpack(t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "is a link that leads to no file inside the FMU") {
		t.Errorf("got %v", err)
	}
}

func TestOnlySomeDescriptionsStateAFixedStep(t *testing.T) {
	for i, c := range []struct {
		archive.Description
		want float64
	}{
		{archive.Description{StepSize: 0.01}, 0.01},
		{archive.Description{StepSize: 0.01, VariableStep: true}, 0},
		{archive.Description{StepSize: 0.01, VariableStep: true, InternalStep: 0.002}, 0.002},
		{archive.Description{StepSize: 0.01, Tool: "fgtime"}, 0},
	} {
		if got := c.FixedStep(); got != c.want {
			t.Errorf("description %d has a step of %v", i, got)
		}
	}
}

func TestUnpackingLeadsNowhereOutsideAndTrustsNoSize(t *testing.T) {
	folder := t.TempDir()
	if err := open(t, entry{name: "resources/up", content: "../..", mode: os.ModeSymlink}).Unpack(folder); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Lstat(filepath.Join(folder, "resources", "up")); err != nil || !info.Mode().IsRegular() {
		t.Errorf("the link became %v, %v", info, err)
	}
	err := open(t, entry{name: "liar", content: strings.Repeat("x", 1<<20), size: 10}).Unpack(folder)
	if info, _ := os.Stat(filepath.Join(folder, "liar")); err == nil || info.Size() > 10 {
		t.Errorf("an entry that claims 10 bytes gave %d, %v", info.Size(), err)
	}
}

func FuzzDescription(f *testing.F) {
	f.Add(sample(f, 2))
	f.Add(sample(f, 3))
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := archive.ReadDescription(strings.NewReader(text)); err == nil && d.Identifier == "" {
			t.Error("a description without a library was accepted")
		}
	})
}
