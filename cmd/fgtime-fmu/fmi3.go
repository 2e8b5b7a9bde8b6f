package main

import (
	"path/filepath"

	"github.com/ebitengine/purego"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

// fmi3 calls an FMU of FMI 3.
type fmi3 struct {
	*library
	setup *wire.Setup
	// The FMU may keep pointers to the texts, so they live as long as it does.
	name, token, resources string
	// doStep writes these.
	event, terminate, early bool
	reached                 float64
	// events is nil if the FMU handles its own events.
	events *events

	instantiate func(name, token, resources string, visible, log, eventMode, earlyReturn bool,
		required, numRequired, environment, logger, update uintptr) uintptr
	freeInstance func(instance uintptr)
	initialize   func(instance uintptr, hasTolerance bool, tolerance, start float64, hasStop bool, stop float64) int32
	doStep       func(instance uintptr, time, dt float64, neverBack bool, event, terminate, early *bool,
		reached *float64) int32
}

func (f *fmi3) open() error {
	err := f.bind(map[string]any{
		"fmi3InstantiateCoSimulation": &f.instantiate, "fmi3FreeInstance": &f.freeInstance,
		"fmi3EnterInitializationMode": &f.initialize, "fmi3DoStep": &f.doStep,
	})
	if err != nil {
		return err
	}
	if err := f.makeInstance(); err != nil {
		return err
	}
	f.limitLogging("fmi3SetDebugLogging", f.setup)
	return nil
}

func (f *fmi3) start(e experiment, structural bool, set func(wire.Phase) error) error {
	if f.events != nil {
		f.events.now = e.start
	}
	if structural {
		if err := f.configure(set); err != nil {
			return err
		}
	}
	return inOrder(
		func() error { return set(wire.Instantiated) },
		func() error {
			status := f.initialize(f.instance, f.setup.Tolerance > 0, f.setup.Tolerance, e.start, e.hasStop, e.stop)
			return check("fmi3EnterInitializationMode", wire.FMIStatus(status))
		},
		func() error { return set(wire.Initializing) },
	)
}

// makeInstance uses event mode only for an FMU that needs it: one with clocks, or one that refuses to run without.
// Any other places its events better by itself, since it need not wait for the end of a step.
func (f *fmi3) makeInstance() error {
	logger := purego.NewCallback(func(_, status, category, message uintptr) uintptr {
		if wanted(status) {
			log(status, category, string(cText(message, maxLogText)))
		}
		return 0
	})
	resources := filepath.Join(f.setup.Folder, "resources") + string(filepath.Separator)
	f.name, f.token, f.resources = f.setup.Name+"\x00", f.setup.Token+"\x00", resources+"\x00"
	try := func(eventMode bool) bool {
		early := eventMode && f.setup.VariableStep
		f.instance = f.instantiate(f.name, f.token, f.resources, false, true, eventMode, early, 0, 0, 0, logger, 0)
		return f.instance != 0
	}
	hasClocks := f.setup.EventMode && len(f.setup.Clocks) > 0
	switch {
	case !hasClocks && try(false):
		return nil
	case f.setup.EventMode && try(true):
		forgetReasons()
		f.events = newEvents(f)
		return nil
	}
	return withReasons("fmi3InstantiateCoSimulation failed")
}

func (f *fmi3) begin() error {
	if f.events != nil {
		return f.events.begin()
	}
	return f.call("fmi3ExitInitializationMode")
}

func (f *fmi3) asEvent(set func() error) error {
	if f.events != nil {
		return f.events.around(set)
	}
	return set()
}

func (f *fmi3) configure(set func(wire.Phase) error) error {
	return inOrder(
		func() error { return f.call("fmi3EnterConfigurationMode") },
		func() error { return set(wire.Configuring) },
		func() error { return f.call("fmi3ExitConfigurationMode") },
	)
}

func (f *fmi3) step(time, dt float64) (ended bool, err error) {
	if f.events != nil {
		return f.events.step(time, dt)
	}
	return f.advance(time, dt)
}

// advance makes one call of fmi3DoStep.
func (f *fmi3) advance(time, dt float64) (ended bool, err error) {
	f.event, f.early = false, false
	status := wire.FMIStatus(f.doStep(f.instance, time, dt, true, &f.event, &f.terminate, &f.early, &f.reached))
	if f.terminate && status <= wire.FMIDiscard {
		return true, nil
	}
	return false, check("fmi3DoStep", status)
}

func (*fmi3) accessor(verb string, kind wire.Kind) string { return "fmi3" + verb + kind.String() }

func (f *fmi3) end() error {
	if err := f.call("fmi3Terminate"); err != nil {
		return err
	}
	f.freeInstance(f.instance)
	return nil
}
