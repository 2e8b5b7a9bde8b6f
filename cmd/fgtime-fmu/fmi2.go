package main

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
	"github.com/fgtime/fgtime/props"
)

// These are values of fmi2Type and fmi2StatusKind.
const (
	fmi2CoSimulation = 1
	fmi2Terminated   = 3
)

// fmi2Callbacks is fmi2CallbackFunctions. Its last two fields, stepFinished and the environment, stay null.
type fmi2Callbacks struct{ logger, allocate, free, _, _ uintptr }

// fmi2 calls an FMU of FMI 2, whose booleans are C ints.
type fmi2 struct {
	*library
	setup *wire.Setup
	// The FMU may keep pointers to the callbacks and the texts, so they live as long as it does.
	callbacks              fmi2Callbacks
	name, token, resources string

	instantiate     func(name string, kind int32, token, resources string, c *fmi2Callbacks, visible, log int32) uintptr
	freeInstance    func(instance uintptr)
	setupExperiment func(instance uintptr, hasTolerance int32, tolerance, start float64, hasStop int32,
		stop float64) int32
	doStep func(instance uintptr, time, dt float64, neverBack int32) int32
}

func cInt(on bool) int32 { return int32(props.Of(on).Int()) }

func (f *fmi2) open() error {
	err := f.bind(map[string]any{
		"fmi2Instantiate": &f.instantiate, "fmi2FreeInstance": &f.freeInstance,
		"fmi2SetupExperiment": &f.setupExperiment, "fmi2DoStep": &f.doStep,
	})
	if err != nil {
		return err
	}
	// A Windows path needs a slash before its drive.
	folder := "/" + strings.TrimPrefix(filepath.ToSlash(f.setup.Folder), "/")
	resources := url.URL{Scheme: "file", Path: folder + "/resources"}
	f.name, f.token, f.resources = f.setup.Name+"\x00", f.setup.Token+"\x00", resources.String()+"\x00"
	f.callbacks = fmi2Callbacks{logger: fmi2Logger(), allocate: libc("calloc"), free: libc("free")}
	f.instance = f.instantiate(f.name, fmi2CoSimulation, f.token, f.resources, &f.callbacks, 0, 1)
	if f.instance == 0 {
		return withReasons("fmi2Instantiate failed")
	}
	f.limitLogging("fmi2SetDebugLogging", f.setup)
	return nil
}

func (f *fmi2) start(e experiment, _ bool, set func(wire.Phase) error) error {
	return inOrder(
		func() error {
			status := f.setupExperiment(f.instance, cInt(f.setup.Tolerance > 0), f.setup.Tolerance,
				e.start, cInt(e.hasStop), e.stop)
			return check("fmi2SetupExperiment", wire.FMIStatus(status))
		},
		func() error { return set(wire.Instantiated) },
		func() error { return f.call("fmi2EnterInitializationMode") },
		func() error { return set(wire.Initializing) },
	)
}

func (f *fmi2) begin() error { return f.call("fmi2ExitInitializationMode") }

func (*fmi2) asEvent(set func() error) error { return set() }

func (f *fmi2) step(time, dt float64) (ended bool, err error) {
	status := wire.FMIStatus(f.doStep(f.instance, time, dt, 1))
	if status == wire.FMIDiscard && f.terminated() {
		return true, nil
	}
	return false, check("fmi2DoStep", status)
}

// terminated reports whether the FMU discarded a step because it wants to end the simulation.
func (f *fmi2) terminated() bool {
	var getStatus func(instance uintptr, kind int32, value *int32) int32
	if f.bind(map[string]any{"fmi2GetBooleanStatus": &getStatus}) != nil {
		return false
	}
	var value int32
	return wire.FMIStatus(getStatus(f.instance, fmi2Terminated, &value)) <= wire.FMIWarning && value != 0
}

func (*fmi2) accessor(verb string, kind wire.Kind) string {
	switch kind {
	case wire.Float64:
		return "fmi2" + verb + "Real"
	case wire.Int32:
		return "fmi2" + verb + "Integer"
	}
	return "fmi2" + verb + kind.String()
}

func (f *fmi2) end() error {
	if err := f.call("fmi2Terminate"); err != nil {
		return err
	}
	f.freeInstance(f.instance)
	return nil
}
