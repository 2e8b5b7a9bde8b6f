//go:build peers

package fmu_test

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A tank is an FMU of testdata/tank.c. The zero value is a plain one.
type tank struct {
	// flags are the compiler's. cosim and experiment are attributes of the description.
	flags, cosim, experiment string
	// unit is that of u and echo.
	unit string
	// edit changes the folder before it is packed.
	edit func(folder string) error
}

const tankDescription = `<fmiModelDescription fmiVersion="2.0" modelName="Tank" guid="{1}">
<CoSimulation modelIdentifier="Tank" %s/>
<UnitDefinitions>
<Unit name="m"><BaseUnit m="1"/></Unit><Unit name="ft"><BaseUnit m="1" factor="0.3048"/></Unit>
<Unit name="K"><BaseUnit K="1"/></Unit><Unit name="degC"><BaseUnit K="1" offset="273.15"/></Unit>
</UnitDefinitions>
<LogCategories><Category name="logStatusError"/><Category name="logFmi2Call"/></LogCategories>
<DefaultExperiment %s/>
<ModelVariables>
<ScalarVariable name="u" valueReference="0" causality="input"><Real start="0" unit="%s"/></ScalarVariable>
<ScalarVariable name="level" valueReference="1" causality="output"><Real unit="m"/></ScalarVariable>
<ScalarVariable name="echo" valueReference="2" causality="output"><Real unit="%[3]s"/></ScalarVariable>
<ScalarVariable name="time" valueReference="3"><Real/></ScalarVariable>
<ScalarVariable name="stop" valueReference="4"><Real/></ScalarVariable>
</ModelVariables>
</fmiModelDescription>`

const tankLibrary = "binaries/linux64/Tank.so"

func (k tank) build(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	compileInto(t, folder, tankLibrary, "testdata/tank.c "+k.flags)
	description := fmt.Sprintf(tankDescription, cmp.Or(k.cosim, `canHandleVariableCommunicationStepSize="true"`),
		k.experiment, cmp.Or(k.unit, "m"))
	check(t, os.WriteFile(filepath.Join(folder, "modelDescription.xml"), []byte(description), 0o600))
	if k.edit != nil {
		check(t, k.edit(folder))
	}
	return packFolder(t, folder)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compileInto(t *testing.T, folder, library, args string) {
	t.Helper()
	library = filepath.Join(folder, library)
	check(t, os.MkdirAll(filepath.Dir(library), 0o700))
	const flags = "-Wall -Wextra -Wno-unused-parameter -Werror -shared -fPIC -fno-builtin "
	if out, err := exec.Command("cc", append(strings.Fields(flags+args), "-o", library)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// packFolder keeps links and empty folders.
func packFolder(t *testing.T, folder string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "m.fmu"))
	check(t, err)
	w := zip.NewWriter(file)
	err = filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == folder {
			return err
		}
		header := &zip.FileHeader{Name: strings.TrimPrefix(path, folder+"/")}
		header.SetMode(info.Mode())
		content, _ := os.ReadFile(path) // A folder has none.
		if target, err := os.Readlink(path); err == nil {
			content = []byte(target)
		} else if info.IsDir() {
			header.Name += "/"
		}
		entry, err := w.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(content)
		}
		return err
	})
	check(t, errors.Join(err, w.Close(), file.Close()))
	return file.Name()
}

// last waits for the session to end well, and checks fields of its last record.
func (s *session) last(want map[string]float64) {
	s.t.Helper()
	rows := s.ends(0).rows()
	for field, x := range want {
		if got := rows[len(rows)-1].number(field); math.Abs(got-x) > 1e-9 {
			s.t.Errorf("%s ends as %v, not %v", field, got, x)
		}
	}
}
