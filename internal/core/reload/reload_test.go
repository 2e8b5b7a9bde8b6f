package reload

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// A fixture has no ticker: each call of look stands for one period.
type fixture struct {
	*featuretest.Session
	*Reloader
	t    *testing.T
	file string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, file, text string) string {
	t.Helper()
	check(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func start(t *testing.T, name, text string, flags ...load.Flag) *fixture {
	t.Helper()
	return startFile(t, save(t, filepath.Join(t.TempDir(), name), text), func() {}, flags...)
}

func startFile(t *testing.T, file string, afterLoad func(), flags ...load.Flag) *fixture {
	t.Helper()
	return startSources(t, load.Sources{File: file, Env: true, Flags: flags}, afterLoad)
}

func startSources(t *testing.T, sources load.Sources, afterLoad func()) *fixture {
	t.Helper()
	f := &fixture{t: t, file: sources.File}
	var err error
	f.Session, err = featuretest.Start(t, scripted.New(time.Unix(1_700_000_000, 0)), nil,
		func(tree *props.Tree) feature.Start {
			record.Declare(tree)
			f.Reloader = Declare(tree)
			loaded, err := load.Into(tree, sources)
			check(t, err)
			afterLoad()
			return func(ctx context.Context, env *feature.Env) error {
				env.Sources, env.Loaded = sources, loaded
				check(t, f.Start(ctx, env))
				f.follow()
				t.Cleanup(f.files.writers.close)
				return nil
			}
		})
	check(t, err)
	return f
}

// settle lets a change be seen, be still, and have its includes followed.
func (f *fixture) settle() {
	for range unchangedIfShorter + 1 {
		f.check()
	}
}

func (f *fixture) save(text string) {
	f.t.Helper()
	// A new time, since the file system's may be too coarse to tell two quick saves apart.
	old, _ := os.Stat(f.file)
	save(f.t, f.file, text)
	if old != nil {
		check(f.t, os.Chtimes(f.file, time.Now(), old.ModTime().Add(2*time.Second)))
	}
	f.settle()
}

func (f *fixture) want(pairs ...string) {
	f.t.Helper()
	for _, pair := range pairs {
		path, want, _ := strings.Cut(pair, "=")
		if got := f.Tree.Get(path).String(); got != want {
			f.t.Errorf("%s is %q, want %q; the log:\n%s", path, got, want, f.Logged())
		}
	}
}

func (f *fixture) wantLog(text string, times int) {
	f.t.Helper()
	if got := strings.Count(f.Logged(), text); got != times {
		f.t.Errorf("%q is logged %d times, want %d:\n%s", text, got, times, f.Logged())
	}
}

func TestChangesLandTogetherInTheNextFrame(t *testing.T) {
	f := start(t, "c.yaml", "sim: {model-hz: 120, speed-up: 1}\n")
	f.settle()
	f.wantLog("reloaded", 0)
	f.Frame()
	applies := 0
	rate, _ := f.Tree.Find(clockprops.ModelHz)
	speed, _ := f.Tree.Find(clockprops.SpeedUp)
	f.Tree.OnWrite(func() { applies++ }, rate, speed)
	f.save("sim: {model-hz: 240, speed-up: 2}\n")
	if frame := f.Frame(); applies != 1 || frame.ModelRate.Float() != 240 || frame.SimDt != 2*frame.Dt {
		t.Errorf("%d applies, and then %+v", applies, frame)
	}
	f.want("/sim/time/reload/count=1")
	f.wantLog("/sim/model-hz=240, /sim/speed-up=2", 1)
}

func TestAFileIsLeftAloneWhileItKeepsChanging(t *testing.T) {
	f := start(t, "c.yaml", "sim: {speed-up: 1}\n")
	for _, speed := range []string{"2", "25", "250"} {
		save(t, f.file, "sim: {speed-up: "+speed+"}\n")
		f.check()
		f.want("/sim/speed-up=1")
	}
	f.check()
	f.want("/sim/speed-up=250")
}

func TestAFileThatLostKeysGetsTimeToBeFinished(t *testing.T) {
	f := start(t, "c.yaml", "sim:\n  speed-up: 1\n  model-hz: 240\n")
	save(t, f.file, "sim:\n  speed-up: 2\n")
	for range unchangedIfShorter {
		f.check()
	}
	f.want("/sim/speed-up=1", "/sim/model-hz=240")
	f.save("sim:\n  speed-up: 2\n  model-hz: 240\n")
	f.want("/sim/speed-up=2", "/sim/model-hz=240", "/sim/time/reload/count=1")
}

func TestASaveDuringStartUpIsNotLost(t *testing.T) {
	file := save(t, filepath.Join(t.TempDir(), "c.yaml"), "sim: {speed-up: 1}\n")
	f := startFile(t, file, func() { save(t, file, "sim: {speed-up: 2}\n") })
	f.settle()
	f.want("/sim/speed-up=2")
}

func TestSavingByRename(t *testing.T) {
	f := start(t, "c.toml", "[sim]\nspeed-up = 1\n")
	for _, speed := range []string{"2", "3"} {
		check(t, os.Rename(save(t, f.file+".tmp", "[sim]\nspeed-up = "+speed+"\n"), f.file))
		f.settle()
		f.want("/sim/speed-up=" + speed)
	}
	check(t, os.Rename(f.file, f.file+"~"))
	f.settle()
	f.want("/sim/speed-up=3")
	f.wantLog("nothing changed", 1)
	f.save("[sim]\nspeed-up = 4\n")
	f.want("/sim/speed-up=4", "/sim/time/reload/error=")
}

func TestSwappingALinkedDirectory(t *testing.T) {
	dir := t.TempDir()
	for _, speed := range []string{"2", "3"} {
		check(t, os.Mkdir(filepath.Join(dir, speed), 0o700))
		save(t, filepath.Join(dir, speed, "c.json"), `{"sim": {"speed-up": `+speed+`}}`)
		link := filepath.Join(dir, "to"+speed)
		_ = os.Symlink(speed, link) // Wine reports success without making a link, so the link is read back.
		if _, err := os.Readlink(link); err != nil {
			t.Skip(err)
		}
	}
	f := startFile(t, filepath.Join(dir, "to2", "c.json"), func() {})
	check(t, os.Rename(filepath.Join(dir, "to3"), filepath.Join(dir, "to2")))
	f.settle()
	f.want("/sim/speed-up=3")
}

func TestIncludesAreFollowedEvenIfTheyComeLate(t *testing.T) {
	f := start(t, "c.xml", "<PropertyList/>")
	f.save(`<PropertyList><sim include="part.xml"/></PropertyList>`)
	for range 3 * retryEvery {
		f.check()
	}
	f.wantLog("nothing changed", 1)
	included := save(t, filepath.Join(filepath.Dir(f.file), "part.xml"),
		"<PropertyList><speed-up>2</speed-up></PropertyList>")
	for range retryEvery + 2 {
		f.check()
	}
	f.want("/sim/speed-up=2")
	save(t, included, "<PropertyList><speed-up>30</speed-up></PropertyList>")
	f.settle()
	f.want("/sim/speed-up=30")
}

func TestABrokenFileChangesNothingAndSaysWhy(t *testing.T) {
	const good = "sim:\n  speed-up: 2\n  model-hz: 240\n"
	for text, why := range map[string]string{
		"sim:\n  speed-up: 3\n  model-hz: 0\n":                   "c.yaml:3",
		"sim:\n  speed-up: 3\n  model-hz: [\n":                   "c.yaml",
		"sim:\n  speed-up: 3\n  model-hz:\n":                     "no value",
		"sim: {speed-up: 3, time: {game: {time-modifier: 2}}}\n": "c.yaml:1",
		"sim: {speed-up: 3, time: {config-version: 2}}\n":        "config-version",
		"sim: {speed-up: 3, time: {elapsed-sec: 2}}\n":           "output",
		"":                                    "sets nothing",
		"# A comment\nsim:\n":                 "sets nothing",
		"sim:\n  speed-up: 2\n  model-hz: 24": "stops within a line",
		"sim:\n  speed-up: 3\n  model-hz: 24": "stops within a line",
		"sim:\n  speed-up: 3":                 "stops within a line",
		"sim: {speed-up: 3}\n" + strings.Repeat(" ", load.MaxSize): "limit",
	} {
		f := start(t, "c.yaml", good)
		f.save(text)
		f.want("/sim/speed-up=2", "/sim/model-hz=240", "/sim/time/reload/count=0")
		f.wantLog("nothing changed", 1)
		if got := f.problem.Get(); !strings.Contains(got, why) {
			t.Errorf("%.60q: the error %q lacks %q", text, got, why)
		}
		f.save(strings.Replace(good, "2\n", "5\n", 1))
		f.want("/sim/speed-up=5", "/sim/time/reload/error=")
	}
}

func TestAWholeFileNeedsNoLastLineEnd(t *testing.T) {
	for name, texts := range map[string][2]string{
		"c.yaml": {"sim:\n  speed-up: 2\n", "sim:\n  speed-up: 3"},
		"c.json": {"{\"sim\": {\"speed-up\": 2, \"model-hz\": 240}}\n", `{"sim": {"speed-up": 3}}`},
	} {
		f := start(t, name, texts[0])
		f.save(texts[1])
		f.want("/sim/speed-up=3", "/sim/model-hz=120")
	}
}

func TestAFileSavedAsWindowsDoesReadsTheSame(t *testing.T) {
	f := start(t, "c.yaml", "sim:\n  speed-up: 2\n  model-hz: 240\n")
	f.Set(clockprops.SpeedUp, "8")
	text := "\xff\xfe"
	for _, r := range "Sim:\r\n  Speed-Up: 2\r\n\r\n  model-hz: 480" {
		text += string(r) + "\x00"
	}
	f.save(text)
	f.want("/sim/speed-up=8", "/sim/model-hz=480")
}

func TestASaveThatStallsAtAnyByteChangesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells when a writer closes a file")
	}
	const text = "sim:\n  speed-up: 25\n  model-hz: 240\n"
	for _, anew := range []bool{false, true} {
		f := start(t, "c.yaml", "sim:\n  speed-up: 1\n")
		if anew {
			check(t, os.Remove(f.file))
		}
		file, err := os.Create(f.file)
		check(t, err)
		for i := range text {
			_, err := file.WriteString(text[i : i+1])
			check(t, err)
			f.signal()
			f.settle()
			f.want("/sim/speed-up=1", "/sim/model-hz=120")
		}
		f.wantLog("still open for writing", 1)
		check(t, file.Close())
		f.settle()
		f.want("/sim/speed-up=25", "/sim/model-hz=240")
	}
}

func TestFlagsAndVariablesStillWin(t *testing.T) {
	t.Setenv("FGTIME_THROTTLE_HZ", "30")
	f := start(t, "c.yaml", "sim: {model-hz: 60}\n",
		load.Flag{Name: "--model-hz", Path: clockprops.ModelHz, Values: []string{"240"}})
	f.save("sim: {model-hz: 480, frame-rate-throttle-hz: 10, speed-up: 2}\n")
	f.want("/sim/model-hz=240", "/sim/frame-rate-throttle-hz=30", "/sim/speed-up=2")
	f.wantLog("wins: /sim/model-hz (--model-hz), /sim/frame-rate-throttle-hz (FGTIME_THROTTLE_HZ)", 1)
	f.save("sim: {speed-up: 2}\n")
	f.want("/sim/model-hz=240", "/sim/frame-rate-throttle-hz=30")
}

func TestAValueSetAtRunTimeStaysUntilItsKeyIsEdited(t *testing.T) {
	f := start(t, "c.yaml", "sim: {speed-up: 1, freeze: {clock: false}}\n")
	f.Set(clockprops.Freeze, "true")
	f.Set(clockprops.SpeedUp, "8")
	f.save("sim: {speed-up: 2, freeze: {clock: no}}\n")
	f.signal()
	f.check()
	f.want("/sim/speed-up=2", "/sim/freeze/clock=true", "/sim/time/reload/count=2")
}

func TestRemovedKeys(t *testing.T) {
	f := start(t, "c.yaml",
		"sim: {speed-up: 2, model-hz: 59.94, freeze: {clock: true}, time: {grid: {wait: eco}}}\nmine: {a: 1, b: 2}\n")
	f.save("mine: {a: 1}\n")
	f.want("/sim/speed-up=1", "/sim/model-hz=120", "/sim/freeze/clock=false",
		"/sim/time/grid/wait=balanced", "/mine/b=2")
	f.wantLog("lack of a default: /mine/b", 1)
}

func TestAKeyOfOnesOwnTakesItsNewType(t *testing.T) {
	f := start(t, "c.yaml", "gain: 1\n")
	f.save("gain: 1.5\nsim: {speedup: 2}\n")
	f.save("gain: 1.5\nsim: {speedup: 3}\n")
	f.want("/gain=1.5")
	f.wantLog("did you mean /sim/speed-up?", 1)
}

func TestStartUpSettingsWaitForARestartAndTheRestApplies(t *testing.T) {
	f := start(t, "c.yaml", "sim: {time: {record: {out: [a]}}}\n")
	f.save("sim: {speed-up: 2, time: {record: {out: [a, b], format: csv}}}\n")
	f.want("/sim/speed-up=2", "/sim/time/record/format=jsonl",
		"/sim/time/reload/needs-restart=/sim/time/record/out[1], /sim/time/record/format")
	f.save("sim: {speed-up: 3, time: {record: {format: csv}}}\n")
	f.want("/sim/speed-up=3", "/sim/time/record/out=a",
		"/sim/time/reload/needs-restart=/sim/time/record/out, /sim/time/record/format")
	f.save("sim: {speed-up: 3, time: {record: {out: a, format: jsonl}}}\n")
	f.want("/sim/time/reload/needs-restart=")
}

func TestLocksAndAliasesWaitForARestart(t *testing.T) {
	const text = `<PropertyList><a>1</a><b>2</b><locked write="n">%d</locked><link ` +
		`alias="/%s"/><sim><speed-up>%[1]d</speed-up></sim></PropertyList>`
	f := start(t, "c.xml", fmt.Sprintf(text, 1, "a"))
	f.save(fmt.Sprintf(text, 2, "b"))
	f.want("/sim/speed-up=2", "/locked=1", "/link=1", "/sim/time/reload/needs-restart=/locked, /link")
}

func TestWithoutOnSaveOnlyASignalReloads(t *testing.T) {
	f := start(t, "c.yaml", "sim: {time: {reload: {on-save: false}}}\n")
	f.save("sim: {speed-up: 2, time: {reload: {on-save: false}}}\n")
	f.want("/sim/speed-up=1")
	f.signal()
	f.check()
	f.want("/sim/speed-up=2")
}

func TestAnyRunOfReloadsEndsWhereAFreshStartWould(t *testing.T) {
	choices := map[string][]string{
		clockprops.ModelHz: {"120", "240", "60000/1001"},
		clockprops.SpeedUp: {"1", "0.5", "4"}, clockprops.Freeze: {"true", "false"},
		clockprops.FrameOffset: {"0", "-2.5"}, clockprops.Policy: {"grid", "Capped"},
	}
	paths := []string{
		clockprops.ModelHz, clockprops.SpeedUp, clockprops.Freeze, clockprops.FrameOffset, clockprops.Policy,
	}
	f := start(t, "c.yaml", "mine: 1\n")
	proptest.Check(t, func(t *rapid.T) {
		text := "mine: 1\n"
		for _, path := range paths {
			if rapid.Bool().Draw(t, "given") {
				text += path + ": " + rapid.SampledFrom(choices[path]).Draw(t, path) + "\n"
			}
		}
		f.save(text)
		fresh := props.New()
		clockprops.Declare(fresh)
		if _, err := load.Into(fresh, load.Sources{File: f.file}); err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			if got, want := f.Tree.Get(path), fresh.Get(path); got != want {
				t.Fatalf("%s is %v, want %v", path, got, want)
			}
		}
	})
}

func TestEveryLayeredFileIsFollowed(t *testing.T) {
	dir := t.TempDir()
	base := save(t, filepath.Join(dir, "base.yaml"), "sim: {model-hz: 240, speed-up: 2}\n")
	top := save(t, filepath.Join(dir, "top.yaml"), "sim: {speed-up: 3}\nmine: 1\n")
	f := startSources(t, load.Sources{File: "default", Files: []string{base, top}}, func() {})
	f.file = base
	f.save("sim: {model-hz: 480, speed-up: 4}\n")
	f.want("/sim/model-hz=480", "/sim/speed-up=3")
	f.wantLog("a later file, flag or variable wins: /sim/speed-up", 1)

	f.file = top
	f.save("")
	f.wantLog("top.yaml sets nothing, so it looks half-written", 1)
	f.save("mine: 1\n")
	f.want("/sim/speed-up=4")
}
