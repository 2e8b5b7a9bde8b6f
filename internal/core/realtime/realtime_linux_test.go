package realtime

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

func onCPU(t *testing.T, cpu int) (*Settings, error) {
	t.Helper()
	s := Declare(props.New())
	if err := s.cpu.Set(cpu); err != nil {
		t.Fatal(err)
	}
	return s, s.Start(t.Context(), &feature.Env{})
}

func affinity(t *testing.T) (set unix.CPUSet) {
	t.Helper()
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		t.Fatal(err)
	}
	return set
}

func TestPinningLastsUntilLeave(t *testing.T) {
	before, cpu := affinity(t), 0
	for !before.IsSet(cpu) {
		cpu++
	}
	s, err := onCPU(t, cpu)
	if err != nil {
		t.Fatal(err)
	}
	leave := s.Enter()
	inside := affinity(t)
	leave()
	if inside.Count() != 1 || !inside.IsSet(cpu) || affinity(t) != before {
		t.Errorf("pinned to %d CPUs, and restored: %v", inside.Count(), affinity(t) == before)
	}
}

func TestAMissingCPUFailsAtStart(t *testing.T) {
	if _, err := onCPU(t, 1023); !strings.Contains(fmt.Sprint(err), "--cpu 1023: this process cannot use that CPU") {
		t.Error(err)
	}
}
