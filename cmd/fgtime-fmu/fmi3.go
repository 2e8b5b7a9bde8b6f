package main

import (
	"path/filepath"

	"github.com/ebitengine/purego"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

// fmi3 calls an FMU of FMI 3. It uses neither event mode nor early return, so the FMU handles its own events.
type fmi3 struct {
	*library
	setup *wire.Setup
	// The FMU may keep pointers to the texts, so they live as long as it does.
	name, token, resources string
	// doStep writes these.
	event, terminate, early bool
	reached                 float64

	instantiate func(name, token, resources string, visible, log, eventMode, earlyReturn bool,
		required, numRequired, environment, logger, update uintptr) uintptr
	freeInstance func(instance uintptr)
	initialize   func(instance uintptr, hasTolerance bool, tolerance, start float64, hasStop bool, stop float64) int32
	doStep       func(instance uintptr, time, dt float64, neverBack bool, event, terminate, early *bool,
		reached *float64) int32
}

func (f *fmi3) start(time float64, structural bool, set func(wire.Phase) error) error {
	err := f.bind(map[string]any{
		"fmi3InstantiateCoSimulation": &f.instantiate, "fmi3FreeInstance": &f.freeInstance,
		"fmi3EnterInitializationMode": &f.initialize, "fmi3DoStep": &f.doStep,
	})
	if err != nil {
		return err
	}
	logger := purego.NewCallback(func(_, status, category, message uintptr) uintptr {
		log(status, category, string(cText(message, maxLogText)))
		return 0
	})
	resources := filepath.Join(f.setup.Folder, "resources") + string(filepath.Separator)
	f.name, f.token, f.resources = f.setup.Name+"\x00", f.setup.Token+"\x00", resources+"\x00"
	f.instance = f.instantiate(f.name, f.token, f.resources, false, f.setup.Verbose, false, false, 0, 0, 0, logger, 0)
	if f.instance == 0 {
		return withComplaint("fmi3InstantiateCoSimulation failed")
	}
	if structural {
		if err := f.configure(set); err != nil {
			return err
		}
	}
	return inOrder(
		func() error { return set(wire.Instantiated) },
		func() error {
			status := f.initialize(f.instance, f.setup.Tolerance > 0, f.setup.Tolerance, time, false, 0)
			return check("fmi3EnterInitializationMode", wire.FMIStatus(status))
		},
		func() error { return set(wire.Initializing) },
		func() error { return f.call("fmi3ExitInitializationMode") },
	)
}

func (f *fmi3) configure(set func(wire.Phase) error) error {
	return inOrder(
		func() error { return f.call("fmi3EnterConfigurationMode") },
		func() error { return set(wire.Configuring) },
		func() error { return f.call("fmi3ExitConfigurationMode") },
	)
}

func (f *fmi3) step(time, dt float64) (ended bool, err error) {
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
