package doctor

import (
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/steadyclock"
)

func TestAdviceOnlyWhereSomethingIsWrong(t *testing.T) {
	machine := func(source, governor, quota string) []Finding {
		return examineFiles(fstest.MapFS{
			"sys/devices/system/clocksource/clocksource0/current_clocksource": {Data: []byte(source + "\n")},
			"sys/devices/system/cpu/cpu0/cpufreq/scaling_governor":            {Data: []byte(governor + "\n")},
			"proc/self/mountinfo":   {Data: []byte(mountV2)},
			"proc/self/cgroup":      {Data: []byte("0::/\n")},
			"sys/fs/cgroup/cpu.max": {Data: []byte(quota + " 100000\n")},
		})
	}
	for _, f := range append(machine("tsc", "performance", "max"), judgeSync(&unix.Timex{}, nil)) {
		if f.Advice != "" {
			t.Errorf("on a good machine: %+v", f)
		}
	}
	bad := append(machine("hpet", "powersave", "50000"), judgeSync(&unix.Timex{Status: unix.STA_UNSYNC}, nil))
	for _, f := range bad {
		if f.Advice == "" || len(bad) != 4 {
			t.Errorf("on a bad machine: %+v of %d", f, len(bad))
		}
	}
}

const mountV2 = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

func TestTheTightestQuotaAboveTheProcessIsFound(t *testing.T) {
	const mountsV1 = "36 30 0:31 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n" +
		"37 30 0:32 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
	for name, c := range map[string]struct {
		mounts, cgroups string
		files           map[string]string
		want            string
	}{
		"its own": {
			mountV2, "0::/a/b\n", map[string]string{"a/cpu.max": "max 100000", "a/b/cpu.max": "25000 50000"},
			"0.5 cores, set in /sys/fs/cgroup/a/b",
		},
		"a parent's": {
			mountV2, "0::/a/b\n", map[string]string{"a/cpu.max": "20000 100000", "a/b/cpu.max": "50000 100000"},
			"0.2 cores, set in /sys/fs/cgroup/a",
		},
		"only a sibling's": {mountV2, "0::/a/b\n", map[string]string{"a/c/cpu.max": "20000 100000"}, ""},
		"version 1": {
			mountsV1, "3:cpuset:/c\n2:cpu,cpuacct:/a/b\n0::/\n", map[string]string{
				"cpu,cpuacct/a/cpu.cfs_quota_us": "150000", "cpu,cpuacct/a/cpu.cfs_period_us": "100000",
				"cpu,cpuacct/a/b/cpu.cfs_quota_us": "-1", "cpu,cpuacct/a/b/cpu.cfs_period_us": "100000",
			},
			"1.5 cores, set in /sys/fs/cgroup/cpu,cpuacct/a",
		},
		"a container's": {
			"37 30 0:32 /docker/1f /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu\n", "2:cpu:/docker/1f/a\n",
			map[string]string{"cpu/a/cpu.cfs_quota_us": "30000", "cpu/a/cpu.cfs_period_us": "100000"},
			"0.3 cores, set in /sys/fs/cgroup/cpu/a",
		},
	} {
		root := fstest.MapFS{
			"proc/self/mountinfo": {Data: []byte(c.mounts)},
			"proc/self/cgroup":    {Data: []byte(c.cgroups)},
		}
		for path, text := range c.files {
			root["sys/fs/cgroup/"+path] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		got := ""
		for _, f := range examineQuota(root) {
			got += f.Found
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestRateHeldIsTheLastBeforeTheFirstMiss(t *testing.T) {
	hz := steadyclock.Hz
	trials := []trial{{hz(120), 1}, {hz(500), 0.995}, {hz(1000), 0.9}, {hz(2000), 1}}
	if f := judgeRates(trials); !strings.HasPrefix(f.Found, "500 Hz") || f.Advice != "" {
		t.Errorf("%+v", f)
	}
	if f := judgeRates([]trial{{hz(120), 0.5}}); !strings.HasPrefix(f.Found, "none") || f.Advice == "" {
		t.Errorf("%+v", f)
	}
}
