package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

// A standard is the calls in which the versions of FMI differ.
type standard interface {
	// open makes the instance.
	open() error
	// start takes it into initialization mode. It calls set in each phase that it passes.
	start(e experiment, structural bool, set func(wire.Phase) error) error
	// begin takes it from there to its first step.
	begin() error
	// asEvent calls set at a moment between two steps at which discrete variables may change.
	asEvent(set func() error) error
	// step reports whether the FMU asks to end the simulation.
	step(time, dt float64) (ended bool, err error)
	// accessor returns the name of the function that gets or sets a kind. The verb is "Get" or "Set".
	accessor(verb string, kind wire.Kind) string
	end() error
}

// An experiment is the span of a run, in seconds.
type experiment struct {
	start, stop float64
	hasStop     bool
}

// A model is the FMU, as fgtime's requests see it.
type model struct {
	*library
	standard standard
	setup    *wire.Setup
	replies  *wire.Mailbox
	// These read the three parts of the setup's variables.
	watched, changing, others []*block
	setters                   map[int]*block
	reply                     []byte
	begun                     bool
}

func load(setup *wire.Setup, replies *wire.Mailbox) (*model, error) {
	if setup.Verbose {
		notesLeft.Store(math.MaxInt64)
	}
	lib, err := openLibrary(setup.Library)
	if err != nil {
		return nil, err
	}
	m := &model{library: lib, setup: setup, replies: replies, setters: map[int]*block{}}
	if setup.FMI == 2 {
		m.standard = &fmi2{library: lib, setup: setup}
	} else {
		m.standard = &fmi3{library: lib, setup: setup}
	}
	m.watched = m.getters(setup.Variables[:setup.Watched])
	m.changing = m.getters(setup.Variables[setup.Watched:setup.Changing])
	m.others = m.getters(setup.Variables[setup.Changing:])
	if err := m.standard.open(); err != nil {
		return nil, err
	}
	return m, m.answer(wire.OK)
}

// getters returns a block for each run of variables of one kind.
func (m *model) getters(variables []wire.Variable) []*block {
	var blocks []*block
	for i, v := range variables {
		if i == 0 || v.Kind != variables[i-1].Kind {
			blocks = append(blocks, m.newBlock(m.standard.accessor("Get", v.Kind), v.Kind))
		}
		blocks[len(blocks)-1].add(v)
	}
	return blocks
}

func (m *model) do(r *wire.Request) error {
	switch r.Op {
	case wire.Start:
		return m.start(r)
	case wire.Settle:
		return m.settle(r)
	case wire.Begin:
		return m.begin(r)
	case wire.Step:
		return m.step(r)
	case wire.End:
		return m.end()
	}
	return errors.New("an unknown request")
}

func (m *model) start(r *wire.Request) error {
	sets := map[wire.Phase][]wire.Set{}
	for _, set := range r.Sets {
		phase := m.setup.Variables[set.Variable].Phase
		sets[phase] = append(sets[phase], set)
	}
	set := func(phase wire.Phase) error {
		if phase == wire.Instantiated {
			m.offer(sets[wire.Initializing], r.Picks)
		}
		return m.set(sets[phase])
	}
	e := experiment{start: r.Times[0], hasStop: len(r.Times) > 1}
	if e.hasStop {
		e.stop = r.Times[1]
	}
	if err := m.standard.start(e, len(sets[wire.Configuring]) > 0, set); err != nil {
		return err
	}
	return m.answer(wire.OK)
}

// offer sets some inputs before initialization mode, since Dymola's FMUs start their solver on entering it.
// FMI 2.0.0 lets an FMU refuse that. The inputs are set again in that mode, where a refusal counts.
func (m *model) offer(inputs []wire.Set, picks []int) {
	for _, set := range inputs {
		if _, picked := slices.BinarySearch(picks, set.Variable); picked && m.set([]wire.Set{set}) != nil {
			forgetReasons()
			return
		}
	}
}

func (m *model) settle(r *wire.Request) error {
	if err := m.set(r.Sets); err != nil {
		return err
	}
	var asked []wire.Variable
	for _, index := range r.Picks {
		asked = append(asked, m.setup.Variables[index])
	}
	return m.answer(wire.OK, m.getters(asked))
}

func (m *model) begin(r *wire.Request) error {
	if err := m.set(r.Sets); err != nil {
		return err
	}
	if err := m.standard.begin(); err != nil {
		return err
	}
	m.begun = true
	return m.answer(wire.OK, m.watched, m.changing, m.others)
}

// end terminates only an FMU that was initialized, as the standard asks.
func (m *model) end() error {
	if !m.begun {
		return nil
	}
	return m.standard.end()
}

func (m *model) step(r *wire.Request) error {
	if err := m.change(r.Sets); err != nil {
		return err
	}
	for i, time := range r.Times {
		forgetReasons()
		ended, err := m.advance(time, r.Dt)
		switch {
		case err != nil:
			return err
		case ended:
			return m.answer(wire.Ended, m.watched, m.changing)
		case i == len(r.Times)-1:
			return m.answer(wire.OK, m.watched, m.changing)
		}
		if err := m.answer(wire.OK, m.watched); err != nil {
			return err
		}
	}
	return nil
}

// advance takes one step, which is several calls for an FMU whose fixed step is shorter.
func (m *model) advance(time, dt float64) (ended bool, err error) {
	calls := m.setup.Calls
	dt /= float64(calls)
	for call := 0; call < calls && !ended && err == nil; call++ {
		ended, err = m.standard.step(time+float64(float64(call)*dt), dt)
	}
	return ended, err
}

// change sets variables between two steps.
func (m *model) change(sets []wire.Set) error {
	if slices.ContainsFunc(sets, func(set wire.Set) bool { return m.setup.Variables[set.Variable].Discrete }) {
		return m.standard.asEvent(func() error { return m.set(sets) })
	}
	return m.set(sets)
}

func (m *model) set(sets []wire.Set) error {
	for _, set := range sets {
		v := m.setup.Variables[set.Variable]
		setter := m.setters[set.Variable]
		if setter == nil {
			setter = m.newBlock(m.standard.accessor("Set", v.Kind), v.Kind)
			setter.add(v)
			m.setters[set.Variable] = setter
		}
		if err := setter.set(set.Values); err != nil {
			return fmt.Errorf("setting %.80q: %w", v.Name, err)
		}
	}
	return nil
}

func (m *model) answer(status wire.Status, parts ...[]*block) (err error) {
	m.reply = append(m.reply[:0], byte(status))
	for _, part := range parts {
		for _, getter := range part {
			m.reply, err = getter.get(m.reply)
			if err != nil {
				return err
			}
		}
	}
	return m.replies.Post(m.reply)
}
