package process

import (
	"os"
	"os/exec"
	"runtime/debug"
	"testing"
)

func TestAChildThatHasEndedLeavesNoFileOpen(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // A collection would close what was forgotten.
	filesAfterChild := func() int {
		child, err := Start(exec.Command("true"), Options{Lines: func([]byte) {}})
		if err != nil {
			t.Fatal(err)
		}
		child.Wait()
		files, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Fatal(err)
		}
		return len(files)
	}
	if first, second := filesAfterChild(), filesAfterChild(); second != first {
		t.Errorf("the open files went from %d to %d", first, second)
	}
}
