package doctor

import (
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
)

// examineQuota reports the tightest CPU quota on this process's cgroup and its parents, if there is one.
func examineQuota(root fs.FS) []Finding {
	tightest, where := math.Inf(1), ""
	for _, dir := range cgroupDirs(root) {
		// Version 2 has "QUOTA PERIOD" in one file, and version 1 a file for each. No limit is "max" or -1.
		text := readFile(root, dir, "cpu.max")
		if text == "" {
			text = readFile(root, dir, "cpu.cfs_quota_us") + " " + readFile(root, dir, "cpu.cfs_period_us")
		}
		var quota, period float64
		_, err := fmt.Sscan(text, &quota, &period)
		if err == nil && quota > 0 && quota/period < tightest {
			tightest, where = quota/period, dir
		}
	}
	if where == "" {
		return nil
	}
	return []Finding{{
		Topic:  "CPU quota",
		Found:  fmt.Sprintf("%.3g cores, set in %s", tightest, where),
		Advice: "A cgroup that uses up its quota is stopped until its period ends. Stay below it, or limit by cpuset.",
	}}
}

// cgroupDirs returns the directories of this process's CPU cgroups, and of their parents as far as they are mounted.
func cgroupDirs(root fs.FS) (dirs []string) {
	for line := range strings.Lines(readFile(root, "/proc/self/mountinfo")) {
		// A line is "ID PARENT DEVICE ROOT MOUNTPOINT ... - TYPE SOURCE OPTIONS".
		before, after, _ := strings.Cut(line, " - ")
		mount, system := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(system) < 3 {
			continue
		}
		var own string
		switch {
		case system[0] == "cgroup2":
			own = ownCgroup(root, "")
		case system[0] == "cgroup" && inList(system[2], "cpu"):
			own = ownCgroup(root, "cpu")
		}
		// A container may have only its own part of the hierarchy mounted.
		below, mounted := strings.CutPrefix(own+"/", strings.TrimSuffix(mount[3], "/")+"/")
		if own == "" || !mounted {
			continue
		}
		dir := mount[4]
		dirs = append(dirs, dir)
		for name := range strings.FieldsFuncSeq(below, func(r rune) bool { return r == '/' }) {
			dir = path.Join(dir, name)
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// ownCgroup returns this process's path under a version 1 controller, or under version 2 for "".
func ownCgroup(root fs.FS, controller string) string {
	for line := range strings.Lines(readFile(root, "/proc/self/cgroup")) {
		// A line is "ID:CONTROLLERS:PATH".
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) == 3 && inList(fields[1], controller) {
			return fields[2]
		}
	}
	return ""
}

func inList(commaList, name string) bool { return slices.Contains(strings.Split(commaList, ","), name) }
