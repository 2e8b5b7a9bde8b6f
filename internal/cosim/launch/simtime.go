package launch

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/fgtime/fgtime/internal/base/process"
	"github.com/fgtime/fgtime/internal/cosim/simclock"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
)

// startOnSimTime makes the program a model, which is launched at the start of each run.
func (p *Program) startOnSimTime(stepped *stepper.Feature, endWait time.Duration) error {
	st, err := stepped.Open(p.env, false)
	if err != nil {
		return err
	}
	st.OnSimTime(p.name)
	var failure error
	serve, err := simclock.Add(p.env, st, simclock.Program{
		Name: p.name, Log: p.log, Page: p.files + simPageSuffix,
		Launch: func(variable string) (*process.Child, error) {
			p.awaitPage()
			return p.start(variable)
		},
		Exited: func(status process.Status) bool {
			failure = p.exited(status)
			return p.main != nil || failure != nil
		},
		End: func(child *process.Child) { failure = p.endWithSimTime(child, endWait) },
	})
	if err != nil {
		return feature.BadInput(err)
	}
	p.result = make(chan error, 1)
	p.env.Go(func(context.Context) {
		err := serve()
		if err == nil && !p.refused.Load() {
			err = failure
		}
		p.result <- err
	})
	return nil
}

// endWithSimTime ends a program whose last step is done, and returns its failure. One that was not asked to end
// gets SIGTERM at once: it would only wait for sim time to go on.
func (p *Program) endWithSimTime(child *process.Child, endWait time.Duration) error {
	asked := p.askedToEnd.Load()
	if !asked {
		p.log.Info().Msg("sim time has ended, so the program gets SIGTERM")
		child.Signal(syscall.SIGTERM)
	}
	if !child.ExitsWithin(endWait) {
		p.sayCutShort(endWait)
		child.Kill()
		return nil
	}
	if status := child.Status(); status.Code != 0 && (asked || status.Code != 128+int(syscall.SIGTERM)) {
		return ExitError{p.name, status}
	}
	return nil
}

func cannotHaveSimTime(file string, why error) error {
	return feature.BadInput(fmt.Errorf("%s cannot be on sim time: %w", file, why))
}
