package discipline_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/discipline"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	clock := steadyclock.New(steadyclock.Config{})
	// To follow NTP, give Servers: []string{"time.example.org"} instead.
	d, err := discipline.Start(context.Background(), clock, discipline.Config{FollowSystem: true})
	if err != nil {
		log.Fatal(err)
	}
	defer d.Stop()
	// Hand clock to timemanager.New here.
	fmt.Println(d.Status().Source)
	// Output: system
}

func TestSystemClockIsSlewedToAndAFarStepNeedsAResync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := scripted.New(time.Unix(1e9, 0))
		clock := steadyclock.New(steadyclock.Config{Host: host})
		d, err := discipline.Start(t.Context(), clock, discipline.Config{FollowSystem: true})
		if err != nil {
			t.Fatal(err)
		}
		defer d.Stop()
		expect := func(after time.Duration, state discipline.State, drift, within time.Duration) {
			t.Helper()
			for range after / (10 * time.Millisecond) {
				host.Sleep(10 * time.Millisecond)
				time.Sleep(10 * time.Millisecond)
				synctest.Wait()
			}
			if got := clock.Read().Drift(); d.Status().State != state || (got-drift).Abs() > within {
				t.Fatalf("drift %v, %+v; want %v, %v", got, d.Status(), drift, state)
			}
		}
		expect(5*time.Second, discipline.Locked, 0, time.Microsecond)
		host.StepWall(-20 * time.Millisecond)
		expect(10*time.Second, discipline.Slewing, 10500*time.Microsecond, 500*time.Microsecond)
		expect(20*time.Second, discipline.Locked, 0, time.Microsecond)
		host.StepWall(time.Hour)
		expect(10*time.Second, discipline.TooFar, -time.Hour, 10*time.Microsecond)
		if jump, err := d.Resync(); err != nil || (jump-time.Hour).Abs() > 10*time.Microsecond {
			t.Errorf("resync gave %v, %v", jump, err)
		}
		expect(0, discipline.Locked, 0, time.Microsecond)
	})
}

func TestSilentServerLeavesTheClockAlone(t *testing.T) {
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	clock := steadyclock.New(steadyclock.Config{})
	cfg := discipline.Config{Servers: []string{silent.LocalAddr().String()}, Wait: time.Millisecond}
	d, err := discipline.Start(t.Context(), clock, cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Stop()
	if _, err := d.Resync(); err == nil || !strings.Contains(err.Error(), "no reply") {
		t.Errorf("resync gave %v", err)
	}
	if d.Status().State != discipline.Acquiring || clock.Read().Jumped != 0 {
		t.Errorf("the clock jumped by %v: %+v", clock.Read().Jumped, d.Status())
	}
}

func TestBadConfigs(t *testing.T) {
	for want, cfg := range map[string]discipline.Config{
		"either":        {},
		"both":          {FollowSystem: true, Servers: []string{"127.0.0.1"}},
		"twice":         {Servers: []string{"127.0.0.1", "127.0.0.1:123"}},
		"poll interval": {Servers: []string{"127.0.0.1"}, Poll: time.Millisecond},
		"port":          {Servers: []string{"127.0.0.1:70000"}},
		"limit is 16":   {Servers: make([]string, 17)},
	} {
		_, err := discipline.Start(t.Context(), steadyclock.New(steadyclock.Config{}), cfg)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", cfg, err, want)
		}
	}
}
