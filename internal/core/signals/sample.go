package signals

import "github.com/fgtime/fgtime/props"

// A Sample is a signal's value when Step steps of a run were done.
type Sample struct {
	Run, Step int64
	Value     props.Value
}

// A Sampler returns the newest sample of a property, if that is one of its signals. Any goroutine may call it.
type Sampler func(*props.Node) (Sample, bool)
