package session_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/viper"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onScript() session.Options { return session.Options{Host: scripted.New(time.Unix(1e9, 0))} }

func started(t *testing.T, yaml string, opts session.Options) *session.Session {
	t.Helper()
	s := loaded(t, yaml)
	must(t, s.Start(t.Context(), opts))
	return s
}

func next(t *testing.T, s *session.Session) timemanager.Frame {
	t.Helper()
	f, err := s.Next(t.Context())
	must(t, err)
	return f
}

func shows(t *testing.T, s *session.Session, pairs ...string) {
	t.Helper()
	for _, pair := range pairs {
		path, want, _ := strings.Cut(pair, "=")
		if got := s.Tree().Get(path).String(); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestNextRunsToTheLastStepAndSaysSo(t *testing.T) {
	var out bytes.Buffer
	opts := onScript()
	opts.Stdout = &out
	s := started(t, "sim/time: {stepped/end-after-steps: 11, record: {out: '-', property: /steps}}", opts)
	steps := 0
	f, err := s.Next(t.Context())
	for ; err == nil && f.Number < 100; f, err = s.Next(t.Context()) {
		steps += f.SimSteps
		must(t, s.Tree().Set("/steps", props.Of(steps)))
	}
	must(t, s.Close())
	if !errors.Is(err, session.ErrEnded) || steps != 11 || !strings.HasSuffix(out.String(), `"/steps":11}`+"\n") {
		t.Errorf("%d steps, %v, and the records\n%s", steps, err, &out)
	}
}

func TestNextFollowsEachCallsContext(t *testing.T) {
	s := loaded(t, "")
	if _, err := s.Next(t.Context()); err == nil || !strings.Contains(err.Error(), "Start was not called") {
		t.Errorf("before Start: %v", err)
	}
	synctest.Test(t, func(t *testing.T) {
		s := started(t, "sim: {frame-rate-throttle-hz: 1}", session.Options{Host: scripted.Synctest()})
		first := next(t, s)
		hurried, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := s.Next(hurried); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("in a hurry: %v", err)
		}
		if f := next(t, s); f.Tick != first.Tick+120 || !f.Start().Time().Equal(time.Now()) {
			t.Errorf("at %v: %+v", time.Now(), f)
		}
		time.AfterFunc(time.Millisecond, func() { s.Close() })
		if _, err := s.Next(t.Context()); !errors.Is(err, session.ErrEnded) {
			t.Errorf("closed meanwhile: %v", err)
		}
	})
}

func TestNextAllocatesNothing(t *testing.T) {
	s, ctx := started(t, "", onScript()), t.Context()
	if n := testing.AllocsPerRun(1000, func() { _, _ = s.Next(ctx) }); n != 0 {
		t.Errorf("%v allocations a frame", n)
	}
}

func TestAScriptedClockNamesWhatItCannotRun(t *testing.T) {
	var log bytes.Buffer
	opts := onScript()
	opts.Log = new(zerolog.New(zerolog.SyncWriter(&log)))
	state := filepath.ToSlash(filepath.Join(t.TempDir(), "state"))
	s := started(t, `sim/time: {telnet/address: 0, sync/ntp: [127.0.0.1], process/cpu: -1, state/file: "`+state+
		`", stepped: {address: 0, wait-for: 1}}`, opts)
	next(t, s)
	if f := next(t, s); f.SimSteps != 2 || s.Addr("telnet") != nil {
		t.Errorf("%d steps, and telnet is at %v", f.SimSteps, s.Addr("telnet"))
	}
	must(t, s.Close())
	ignored := s.Tree().Get("/sim/time/ignored-settings").String()
	want := []string{"/sim/time/stepped/address", "/sim/time/stepped/wait-for", "/sim/time/sync/ntp",
		"/sim/time/telnet/address"}
	if !slices.Equal(slices.Sorted(strings.SplitSeq(ignored, ", ")), want) || !strings.Contains(log.String(), ignored) {
		t.Errorf("ignored: %s; the log: %s", ignored, &log)
	}
	if _, err := os.Stat(state); err != nil {
		t.Error(err)
	}
}

func TestUpdateWritesEverySettingToTheTree(t *testing.T) {
	s := started(t, "", onScript())
	tm := s.TimeManager()
	rate, _ := steadyclock.NewRate(60000, 1001)
	want := timemanager.Config{
		Clock: tm.Config().Clock, ModelRate: rate, FrameRate: steadyclock.Hz(30), Offset: -1234567, MPOffset: 1e9 + 1,
		MaxDt: timemanager.NoCap, Wait: throttle.Eco, LateWindow: 1500, MaxSkips: 7, SpeedUp: 2.5, Paused: true,
		Timescale: 3, TimeModifier: 4, StopTime: true, Menu: true,
		Policy: timemanager.Policy{
			Kind: timemanager.Fixed, Rate: steadyclock.Hz(50), Step: 2e6, MaxStep: 3e6, MaxSteps: 4,
			MaxFrameRate: steadyclock.Hz(90), SlowMargin: 5e6, MaxDrops: 6,
		},
	}
	must(t, tm.Update(func(c *timemanager.Config) { *c = want }))
	must(t, s.Tree().Set("/sim/time/grid/max-skips", props.Of(7))) // This rebuilds the Config from the tree.
	if got := tm.Config(); got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	shows(t, s, "/sim/speed-up=2.5", "/sim/freeze/clock=true", "/sim/time/policy/name=fixed")
	if err := tm.Update(func(c *timemanager.Config) { c.SpeedUp, c.Menu = -1, false }); err == nil ||
		tm.Config() != want {
		t.Errorf("a bad speed-up gives %v", err)
	}
}

func TestUpdateEndsAHoldByASpeedUpOfZero(t *testing.T) {
	s := started(t, "sim: {speed-up: 0}", onScript())
	must(t, s.TimeManager().Update(func(c *timemanager.Config) { c.MaxSkips = 9 }))
	shows(t, s, "/sim/speed-up=0", "/sim/freeze/clock=false")
	must(t, s.TimeManager().Update(func(c *timemanager.Config) { c.Paused = false }))
	shows(t, s, "/sim/speed-up=1", "/sim/freeze/clock=false")
}

func TestRestoreWorksAloneAndIsRefusedInAGroup(t *testing.T) {
	saved := timemanager.State{Sim: time.Minute, GameTick: 7200}
	alone := started(t, "", onScript())
	next(t, alone)
	must(t, alone.TimeManager().Restore(saved))
	if f, err := alone.TimeManager().Next(t.Context()); err != nil || f.Sim != 60 || f.Run != 1 {
		t.Errorf("%+v, %v", f, err)
	}
	member := started(t, "sim/time/group/address: 0", session.Options{})
	if err := member.TimeManager().Restore(saved); err == nil || member.Addr("group") == nil {
		t.Errorf("in the group at %v: %v", member.Addr("group"), err)
	}
}

func TestReloadAppliesOnlyWhatChangedInAViper(t *testing.T) {
	v := viper.New()
	v.SetDefault("clock.sim.freeze.clock", false)
	v.SetDefault("clock.sim.speed-up", 1)
	s := session.New()
	must(t, s.Load(load.Sources{File: "doom", Viper: v, Key: "clock"}))
	must(t, s.Start(t.Context(), onScript()))
	defer s.Close()
	must(t, s.Pause())

	v.Set("clock.sim.speed-up", 2)
	v.Set("clock.sim.time.http.address", 8080)
	restart, err := s.Reload()
	if err != nil || !slices.Equal(restart, []string{"/sim/time/http/address"}) {
		t.Errorf("%v, %v", restart, err)
	}
	shows(t, s, "/sim/model-hz=35", "/sim/speed-up=2", "/sim/freeze/clock=true", "/sim/time/http/address=")

	v.Set("clock.sim.speed-up", 3)
	v.Set("clock.sim.model-hz", -3)
	_, err = s.Reload()
	want := `viper key clock.sim.model-hz: /sim/model-hz: refused "-3": out of the range 1 to 10000 Hz`
	if !errors.Is(err, session.ErrInput) || err.Error() != want {
		t.Errorf("got %v", err)
	}
	shows(t, s, "/sim/speed-up=2")
}

func TestAStartThatMetABusyPortCanBeTriedAgain(t *testing.T) {
	for _, busy := range []string{"telnet", "http", "stepped"} {
		taken, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer taken.Close()
		trace := filepath.ToSlash(filepath.Join(t.TempDir(), "trace"))
		s := loaded(t, `sim/time: {telnet/address: 0, http/address: 0, group/address: 0, record/out: "`+trace+
			`", generic/channel: "socket,in,60,127.0.0.1,0,udp,timestamp", stepped: {address: 0, end-after-steps: 5}}`)
		address := "/sim/time/" + busy + "/address"
		must(t, s.Tree().Set(address, props.Of(taken.Addr().String())))
		if err := s.Start(t.Context(), session.Options{}); err == nil {
			t.Fatalf("%s took a busy port", busy)
		}
		must(t, s.Tree().Set(address, props.Of(0)))
		must(t, s.Start(t.Context(), session.Options{}))
		steps := 0
		for f := range s.Frames(t.Context()) {
			steps += f.SimSteps
		}
		links, err := s.Tree().Find("/sim/time/links")
		must(t, err)
		var kinds []string
		for _, link := range links.Children() {
			kinds = append(kinds, s.Tree().Get(link.Path()+"/kind").String())
		}
		slices.Sort(kinds)
		if steps != 5 || len(slices.Compact(slices.Clone(kinds))) != len(kinds) {
			t.Errorf("after %s: %d steps, and the links %v", busy, steps, kinds)
		}
		must(t, s.Close())
	}
}

func request(t *testing.T, method, url, token string) string {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(`{"value":2}`))
	must(t, err)
	r.Close = true
	r.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(r)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestTheHandlerServesUnderAPrefixWhileTheSessionRuns(t *testing.T) {
	s := loaded(t, "")
	server := httptest.NewServer(http.StripPrefix("/clock/", s.Handler()))
	defer server.Close()
	answers := func(method, route, want string) {
		t.Helper()
		if got := request(t, method, server.URL+"/clock/"+route, ""); !strings.HasPrefix(strings.ToLower(got), want) {
			t.Errorf("%s %s: %.200s", method, route, got)
		}
	}
	answers("GET", "", "503")
	must(t, s.Start(t.Context(), onScript()))
	answers("GET", "", "200 <!doctype html>")
	answers("POST", "json/sim/speed-up", "200")
	shows(t, s, "/sim/speed-up=2")
	must(t, s.Close())
	answers("GET", "health", "503")
}

func TestTheHandlerOfAWideServerNeedsTheTokenToWrite(t *testing.T) {
	const token = "a-token-of-twenty-six-char"
	file := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(file, []byte(token), 0o600))
	for _, c := range [][3]string{{"", token, "403"}, {file, "wrong", "401"}, {file, token, "200"}} {
		s := started(t, fmt.Sprintf("sim/time/http/token-file: '%s'", c[0]), onScript())
		server := httptest.NewUnstartedServer(s.Handler())
		server.Config.Addr = ":8080" // It is only a name here: the listener is on loopback.
		server.Start()
		if got := request(t, "POST", server.URL+"/json/sim/speed-up", c[1]); got[:3] != c[2] {
			t.Errorf("%q: %s", c, got)
		}
		server.Close()
	}
}

func TestAddrTellsThePortThatZeroGave(t *testing.T) {
	s := started(t, "sim/time/http/address: 0", session.Options{})
	got := request(t, "GET", fmt.Sprintf("http://%v/json/sim/model-hz", s.Addr("http")), "")
	if !strings.Contains(got, "120") {
		t.Error(got)
	}
}

func TestAHookMayCommandTheSessionDuringAClientsWrite(t *testing.T) {
	s := loaded(t, "")
	level := props.Declare[float64](s.Tree(), props.Spec{Path: "/level", Access: props.Live})
	s.Tree().OnWrite(func() {
		if err := errors.Join(s.SetSpeed(level.Get()), s.Tree().Set("/seen", props.Of(true))); err != nil {
			t.Error(err)
		}
	}, level.Node)
	must(t, s.Start(t.Context(), onScript()))
	server := httptest.NewServer(s.Handler())
	defer server.Close()
	request(t, "POST", server.URL+"/json/level", "")
	next(t, s)
	if f := next(t, s); f.SimSteps != 4 {
		t.Errorf("%d steps in a frame of 2 ticks", f.SimSteps)
	}
	shows(t, s, "/seen=true")
}

func TestPublishOnOneOfTheSessionsSettingsIsAWrite(t *testing.T) {
	s := loaded(t, "sim/speed-up: 1")
	must(t, s.Start(t.Context(), session.Options{Host: scripted.New(time.Unix(1e9, 0))}))
	defer s.Close()
	speed, err := props.Bind[float64](s.Tree(), "/sim/speed-up")
	must(t, err)
	speed.Publish(2)
	speed.Publish(-5)
	f, err := s.Next(t.Context())
	if err != nil || speed.Get() != 2 || f.Speed.Float() != 2 {
		t.Errorf("the tree has %v, and the frame %v: %v", speed.Get(), f.Speed, err)
	}
}
