//go:build unix

package sync_test

import (
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestStalledMemberConvergesAndSaysSo(t *testing.T) {
	t.Parallel()
	a := found(t)
	b := join(t, "b", a)
	syncrig.AwaitGroup(2, "a", a, b)
	b.Signal(syscall.SIGSTOP)
	syncrig.AwaitGroup(1, "a", a)
	a.Do("set", "/sim/freeze/clock", "true")
	a.Await("the pause", isPaused)
	b.Signal(syscall.SIGCONT)
	b.AwaitLog("has converged")
	b.Await("the pause", isPaused)
	syncrig.AwaitGroup(2, "a", a, b)
	syncrig.AwaitAgreement(a, b)
	b.ExpectSmooth()
}
