//go:build peers && linux

package launch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestOlderCallsAndALookedUpOneGiveTheRigsTime(t *testing.T) {
	program := compile(t, "cc", "-Wno-deprecated-declarations", "testdata/old_clocks.c")
	if p := rig.Run(t, "", "run", "--clock-error-ms", "3600000", "--", program); p.Stdout() != "0 0 0\n" {
		t.Errorf("%s%s", p.Stdout(), p.Stderr())
	}
}

// $OLD_GLIBC names the sysroot of conda-forge's sysroot_linux-64=2.34, whose dlsym gives a function's oldest version.
func TestTheTimerThatIsArmedFiresOnAnOldGlibcToo(t *testing.T) {
	for name, version := range map[string]string{"this machine's": "", "the old one": "2.34"} {
		t.Run(name, func(t *testing.T) {
			args := []string{"testdata/timers.c"}
			if version != "" {
				if os.Getenv("OLD_GLIBC") == "" {
					t.Skip("OLD_GLIBC is not set")
				}
				libraries := filepath.Join(os.Getenv("OLD_GLIBC"), "lib64")
				args = append(args, "-Wl,--dynamic-linker="+libraries+"/ld-linux-x86-64.so.2,-rpath="+libraries)
			}
			program := compile(t, "cc", args...)
			for _, clock := range []string{"--sim-clock=false", "--sim-clock"} {
				p := rig.Run(t, "", "run", clock, "--", program)
				if !strings.HasSuffix(p.Stdout(), version+": timer 1, then the thread timer\n") {
					t.Errorf("%s: status %d: %s%s", clock, p.Wait(), p.Stdout(), p.Stderr())
				}
			}
		})
	}
}

func TestAProgramThatKeepsTheMachinesClocksIsNamedBehindAnother(t *testing.T) {
	for why, program := range map[string][]string{
		"fgtime keeps this machine's clocks":  {"env", rig.Binary(t), "version"},
		"its environment has lost LD_PRELOAD": {"env", "-i", "/bin/true"},
		"gets only the clock page":            {"sh", "-c", `"$0" version; :`, rig.Binary(t)},
	} {
		rig.Run(t, "", append([]string{"run", "--"}, program...)...).AwaitLog(why)
	}
}
