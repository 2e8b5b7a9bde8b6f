package doctor

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func examineSystem() []Finding {
	var timex unix.Timex // With no mode set, the call only reads.
	_, err := unix.Adjtimex(&timex)
	return append(examineFiles(os.DirFS("/")), judgeSync(&timex, err))
}

// readFile returns the text at an absolute path, or "" if it cannot be read.
func readFile(root fs.FS, elements ...string) string {
	text, _ := fs.ReadFile(root, strings.TrimPrefix(path.Join(elements...), "/"))
	return strings.TrimSpace(string(text))
}

func examineFiles(root fs.FS) []Finding {
	name := readFile(root, "/sys/devices/system/clocksource/clocksource0/current_clocksource")
	source := Finding{Topic: "clock source", Found: cmp.Or(name, "unknown")}
	if slices.Contains([]string{"hpet", "acpi_pm", "jiffies", "refined-jiffies", "xen"}, name) {
		source.Advice = "This source is slow or coarse. Use tsc if the kernel offers it."
	}
	if strings.Contains(readFile(root, "/proc/cpuinfo"), " hypervisor") {
		source.Found += ", in a virtual machine"
	}
	findings := []Finding{source}

	if governor := readFile(root, "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"); governor != "" {
		f := Finding{Topic: "CPU governor", Found: governor}
		if governor != "performance" {
			f.Advice = "The performance governor wakes sooner."
		}
		findings = append(findings, f)
	}
	return append(findings, examineQuota(root)...)
}

func judgeSync(timex *unix.Timex, err error) Finding {
	const advice = "Sessions on this machine agree with each other, but maybe not with other machines. " +
		"Use --group or --ntp; 'fgtime check SERVER' measures the error."
	switch {
	case err != nil:
		return Finding{"system sync", "unknown: " + err.Error(), advice}
	case timex.Status&unix.STA_UNSYNC != 0:
		return Finding{"system sync", "no time daemon has synchronised the system clock", advice}
	}
	found := fmt.Sprintf("synchronised, within %.3f ms by the daemon's own bound", float64(timex.Maxerror)/1e3)
	return Finding{Topic: "system sync", Found: found}
}
