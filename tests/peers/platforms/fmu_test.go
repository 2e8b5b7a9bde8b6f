//go:build peers && linux && amd64

package platforms_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// stepOurFMU tries both halves of FMI on Windows at once: the Windows build steps
// fgtime's own FMU, built for Windows, which takes part in a session on Linux.
func stepOurFMU(t *testing.T, p platform, binary string) {
	run(t, p.goCommand(t, "build", "-o", filepath.Dir(binary), "./cmd/fgtime-fmu"))
	file := filepath.Join(t.TempDir(), "rig.fmu")
	export := exec.Command(rig.Binary(t), "fmu", "export", file, "--get", "string:/greeting", "--set", "/x")
	export.Env = append(os.Environ(), "CC="+p.cc+" -Wall -Wextra -Werror")
	run(t, export)

	linux := rig.Start(t, strings.Fields("run --participants 0 --fast --steps 3 --model-hz 100 --format csv "+
		"--prop string:/greeting=grüß --record /x --out-steps - --prop /sim/time/stepped/end-wait-sec=60")...)
	importer := func(flags string) *rig.Process {
		args := fmt.Sprintf("%s run --fmu %s --prop /fmu/rig/address=%s --prop /fmu/rig/x=0.5 --fast --format csv "+
			"--record /fmu/rig/sim_sec --record /fmu/rig/greeting --out-steps - %s",
			binary, file, linux.Address("participants"), flags)
		return rig.StartCommand(t, syncrig.Machine{p.runner}.Command(strings.Fields(args)...))
	}
	if misfit := importer("--model-hz 40"); misfit.Wait() != 1 || !strings.Contains(misfit.Stderr(), "nearest period") {
		t.Errorf("a step size off the grid ended with %d", misfit.Wait())
	}
	windows := importer("--model-hz 100")
	if windows.Wait() != 0 || !strings.Contains(windows.Stdout(), "0,3,0.03,0.02,\"grüß\"\n") {
		t.Errorf("the importer ended with %d, after %s", windows.Wait(), windows.Stdout())
	}
	if linux.Wait() != 0 || !strings.HasSuffix(linux.Stdout(), "0,3,0.03,0.5,1\n") {
		t.Errorf("the session ended with %d, after %s", linux.Wait(), linux.Stdout())
	}
	if left, _ := filepath.Glob(os.Getenv("WINEPREFIX") + "/drive_c/users/*/Temp/fgtime-fmu-*"); len(left) > 0 {
		t.Errorf("the importer left %v behind", left)
	}
}
