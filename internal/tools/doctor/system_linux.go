package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func examineSystem() []Finding {
	var timex unix.Timex // With no mode set, the call only reads.
	_, err := unix.Adjtimex(&timex)
	return append(examineFiles(os.DirFS("/")), judgeSync(&timex, err))
}

func examineFiles(root fs.FS) []Finding {
	read := func(path string) string {
		text, _ := fs.ReadFile(root, path) // A missing file reads as unknown.
		return strings.TrimSpace(string(text))
	}
	source := Finding{Topic: "clock source", Found: read("sys/devices/system/clocksource/clocksource0/current_clocksource")}
	if source.Found == "" {
		source.Found = "unknown"
	} else if slices.Contains([]string{"hpet", "acpi_pm", "jiffies", "refined-jiffies", "xen"}, source.Found) {
		source.Advice = "This source is slow or coarse. Use tsc if the kernel offers it."
	}
	if strings.Contains(read("proc/cpuinfo"), " hypervisor") {
		source.Found += ", in a virtual machine"
	}
	findings := []Finding{source}

	if governor := read("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"); governor != "" {
		f := Finding{Topic: "CPU governor", Found: governor}
		if governor != "performance" {
			f.Advice = "The performance governor wakes sooner."
		}
		findings = append(findings, f)
	}
	var quota, period float64
	if _, err := fmt.Sscan(read("sys/fs/cgroup/cpu.max"), &quota, &period); err == nil {
		findings = append(findings, Finding{
			Topic: "CPU quota", Found: fmt.Sprintf("%.2g cores", quota/period),
			Advice: "A group that uses up its quota is stopped for the rest of the period. Stay below it, or limit by cpuset.",
		})
	}
	return findings
}

func judgeSync(timex *unix.Timex, err error) Finding {
	const advice = "Sessions on this machine agree with each other, but maybe not with other machines. Use --group or --ntp; 'fgtime check SERVER' measures the error."
	switch {
	case err != nil:
		return Finding{"system sync", "unknown: " + err.Error(), advice}
	case timex.Status&unix.STA_UNSYNC != 0:
		return Finding{"system sync", "no time daemon has synchronised the system clock", advice}
	}
	return Finding{Topic: "system sync", Found: fmt.Sprintf("synchronised, within %.3f ms by the daemon's own bound", float64(timex.Maxerror)/1e3)}
}
