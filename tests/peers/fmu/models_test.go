//go:build peers

package fmu_test

import (
	"archive/zip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// A variable is one of testdata/model.c's. Those with an FMI 3 type are left out of FMI 2.
type variable struct{ name, typ, role, start, children string }

const (
	input      = `causality="input"`
	tunable    = `causality="parameter" variability="tunable"`
	fixed      = `causality="parameter" variability="fixed"`
	structural = `causality="structuralParameter" variability="fixed"`
	state      = `causality="local" initial="exact"`
	local      = `causality="local"`
	output     = `causality="output"`

	sized = `<Dimension valueReference="12"/>`
	two   = `<Dimension start="2"/>`
)

// variables are in the order of their value references.
var variables = []variable{
	{"u", "Real", input, "0", ""},
	{"count_in", "Integer", input, "0", ""},
	{"flag_in", "Boolean", input, "false", ""},
	{"mode_in", "Enumeration", input, "1", ""},
	{"text_in", "String", input, "start", ""},
	{"vector_in", "Float64", input, "0 0 0", sized},
	{"small_in", "Int8", input, "0", ""},
	{"single_in", "Float32", input, "0", ""},
	{"gain", "Real", tunable, "4", ""},
	{"body.mass", "Real", fixed, "1", ""},
	{"body.v", "Real", state, "0", ""},
	{"A", "Float64", fixed, "1 1 1 1 1 1", two + sized},
	{"n", "UInt64", structural, "3", ""},
	{"fault", "Integer", fixed, "0", ""},
	{"fault_at", "Integer", fixed, "0", ""},
	{"nap_us", "Integer", fixed, "0", ""},
	{"y", "Real", output, "", ""},
	{"der(body.v)", "Real", local, "", ""},
	{"time", "Real", `causality="independent"`, "", ""},
	{"count_out", "Integer", output, "", ""},
	{"flag_out", "Boolean", output, "", ""},
	{"mode_out", "Enumeration", output, "", ""},
	{"text_out", "String", output, "", ""},
	{"vector_out", "Float64", output, "", two},
	{"small_out", "Int8", output, "", ""},
	{"single_out", "Float32", output, "", ""},
	{"big_out", "Int64", output, "", ""},
	{"resource", "String", output, "", ""},
}

// These are the values of the parameter fault.
const (
	crash = iota + 1
	fail
	end
	hang
	chatter
	exit
)

var fmi3Types = map[string]string{
	"Real": "Float64", "Integer": "Int32", "Boolean": "Boolean", "Enumeration": "Enumeration", "String": "String",
}

func (v variable) xml(fmi, ref int) string {
	role, typed := v.role, ""
	if !strings.Contains(role, "variability") && v.typ != "Real" {
		role += ` variability="discrete"`
	}
	if v.typ == "Enumeration" {
		typed = ` declaredType="Mode"`
	}
	if v.typ == "String" && v.start != "" && fmi == 3 {
		v.children = `<Start value="` + v.start + `"/>`
	} else if v.start != "" {
		typed += ` start="` + v.start + `"`
	}
	if fmi == 2 {
		return fmt.Sprintf(`<ScalarVariable name="%s" valueReference="%d" %s><%s%s/></ScalarVariable>`,
			v.name, ref, role, v.typ, typed)
	}
	if name, renamed := fmi3Types[v.typ]; renamed {
		v.typ = name
	}
	return fmt.Sprintf(`<%s name="%s" valueReference="%d" %s%s>%s</%[1]s>`, v.typ, v.name, ref, role, typed, v.children)
}

func describe(model string, fmi int) string {
	small := []string{"u", "gain", "body.mass", "body.v", "fault", "fault_at", "nap_us", "y", "der(body.v)", "time"}
	var listed []string
	var outputs, unknowns string
	for ref, v := range variables {
		if _, shared := fmi3Types[v.typ]; fmi == 2 && !shared || model != "Kinds" && !slices.Contains(small, v.name) {
			continue
		}
		listed = append(listed, v.xml(fmi, ref))
		if v.role == output && fmi == 2 {
			outputs += fmt.Sprintf(`<Unknown index="%d"/>`, len(listed))
		} else if v.role == output {
			outputs += fmt.Sprintf(`<Output valueReference="%d"/>`, ref)
			unknowns += fmt.Sprintf(`<InitialUnknown valueReference="%d"/>`, ref)
		}
	}
	const items = `<Item name="off" value="1"/><Item name="idle" value="2"/><Item name="full" value="3"/>`
	token, mode := "instantiationToken", `<EnumerationType name="Mode">`+items+`</EnumerationType>`
	structure := outputs + unknowns
	if fmi == 2 {
		token, mode = "guid", `<SimpleType name="Mode"><Enumeration>`+items+`</Enumeration></SimpleType>`
		structure = "<Outputs>" + outputs + "</Outputs><InitialUnknowns>" + outputs + "</InitialUnknowns>"
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="%d.0" modelName="%s" %s="token" variableNamingConvention="structured">
<CoSimulation modelIdentifier="%[2]s" canHandleVariableCommunicationStepSize="true"/>
<TypeDefinitions>%[4]s</TypeDefinitions>
<ModelVariables>
%s
</ModelVariables>
<ModelStructure>%s</ModelStructure>
</fmiModelDescription>
`, fmi, model, token, mode, strings.Join(listed, "\n"), structure)
}

// build returns an FMU of the model Plant, Pid, Kinds or Stamp. It is made once for all the tests.
func build(t testing.TB, model string, fmi int) string {
	t.Helper()
	path := filepath.Join(scratch, fmt.Sprintf("%s%d.fmu", model, fmi))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	folder := map[int]string{2: "linux64", 3: "x86_64-linux"}[fmi]
	return pack(t, path, map[string]string{
		"modelDescription.xml":                     describe(model, fmi),
		"binaries/" + folder + "/" + model + ".so": compile(t, "cc", model, fmi),
		"resources/note.txt":                       "from the archive",
	})
}

func compile(t testing.TB, compiler, model string, fmi int) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "model.lib")
	out, err := exec.Command(compiler, "-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC",
		fmt.Sprintf("-DFMI=%d", fmi), "-DMODEL="+strings.ToUpper(model), "-o", library, "testdata/model.c",
	).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	content, err := os.ReadFile(library)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func pack(t testing.TB, path string, contents map[string]string) string {
	t.Helper()
	all := fstest.MapFS{}
	for name, content := range contents {
		all[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
	}
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	w := zip.NewWriter(file)
	if w.AddFS(all) != nil || w.Close() != nil {
		t.Fatal("cannot write " + path)
	}
	return path
}
