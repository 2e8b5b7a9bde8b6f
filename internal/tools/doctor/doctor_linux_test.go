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

func TestRateHeldIsTheLastBeforeTheFirstMiss(t *testing.T) {
	hz := steadyclock.Hz
	if f := judgeRates([]trial{{hz(120), 1}, {hz(500), 0.995}, {hz(1000), 0.9}, {hz(2000), 1}}); !strings.HasPrefix(f.Found, "500 Hz") || f.Advice != "" {
		t.Errorf("%+v", f)
	}
	if f := judgeRates([]trial{{hz(120), 0.5}}); !strings.HasPrefix(f.Found, "none") || f.Advice == "" {
		t.Errorf("%+v", f)
	}
}
