package load

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/fgtime/fgtime/props"
)

func layered(t *testing.T, files ...string) Sources {
	t.Helper()
	t.Chdir(filepath.Dir(folder(t, files...)))
	var s Sources
	for pair := range slices.Chunk(files, 2) {
		s.Files = append(s.Files, pair[0])
	}
	return s
}

func TestFilesLayerInOrder(t *testing.T) {
	s := layered(t,
		"rig.yaml", "sim: {model-hz: 240, time: {max-skips: 5, out: [a, b]}}\nmass: 2",
		"view.toml", "mass = 2.75\n[sim]\nmodel-hz = 60\ntime.out = ['c']")
	gives(t, s, "/sim/model-hz=double 60", "/sim/time/max-skips=int 5", "/mass=double 2.75", outPath+"=string c")
	tree, out := newTree()
	if _, err := Into(tree, s); err != nil || !slices.Equal(out.Get(), []string{"c"}) {
		t.Errorf("the list is %v, %v", out.Get(), err)
	}
	s.Flags = flags(t, "/sim/time/max-skips=9")
	gives(t, s, "/sim/time/max-skips=int 9")
}

func TestALaterFileWritesThroughAnAlias(t *testing.T) {
	gives(t, layered(t, "a.xml", list("", `<rate alias="/sim/model-hz"/>`), "b.yaml", "rate: 30"),
		"/sim/model-hz=double 30", "/rate=double 30")
}

func TestABadValueIsRefusedUnderALaterFile(t *testing.T) {
	refuses(t, layered(t, "a.yaml", "\nsim: {model-hz: 0}", "b.yaml", "sim: {model-hz: 1}"), "a.yaml:2: /sim/model-hz")
}

func TestAFileHidesTheBuiltInSetUpOfItsName(t *testing.T) {
	t.Chdir(t.TempDir())
	gives(t, Sources{File: "doom"}, "/sim/model-hz=double 35")
	if err := os.WriteFile("doom", []byte("sim: {model-hz: 70}"), 0o600); err != nil {
		t.Fatal(err)
	}
	gives(t, Sources{File: "doom"}, "/sim/model-hz=double 70")
}

func TestAFileOfOptionsIsCalledOne(t *testing.T) {
	for _, name := range []string{"options.fgfsrc", ".fgfsrc", "options.yaml", "options.toml"} {
		text := "# options, one a line\r\n\r\n--model-hz=240\r\n--prop:/sim/frame-rate-throttle-hz=30\r\n"
		refuses(t, Sources{File: name, Text: []byte(text)}, name+":3: this is a file of fgfs options")
	}
}

func TestAMisplacedSettingIsToldItsPlace(t *testing.T) {
	tree := props.New()
	for path, flag := range map[string]string{
		"/sim/time/group/address": "group", "/sim/time/http/address": "http", "/sim/freeze/clock": "",
		"/sim/time/game/timescale": "", "/sim/speed-up": "", "/sim/time/sync/wait-sec": "",
	} {
		props.Declare[string](tree, props.Spec{Path: path, Access: props.Startup, Flag: flag})
	}
	for text, want := range map[string]string{
		"sim: {group: {address: 7946}}":         "/sim/time/group/address",
		"http: {address: 80}":                   "/sim/time/http/address",
		"time: {http: {address: 80}}":           "/sim/time/http/address",
		"sim/time/sync/group/address: 1":        "/sim/time/group/address",
		"sim: {time: {group: 7946}}":            "/sim/time/group/address",
		"sim: {http: 80}":                       "/sim/time/http/address",
		"sim: {time: {freeze: {clock: true}}}":  "/sim/freeze/clock",
		"sim: {time: {timescale: 2}}":           "/sim/time/game/timescale",
		"fgtime: {sim: {speed-up: 2}}":          "/sim/speed-up",
		"sim: {time: {game: {speed-up: 2}}}":    "/sim/speed-up",
		"tower: {address: x}\nclock: 1":         "",
		"panel: {group: {address: x}}":          "",
		"sim: {radio: {address: x, clock: no}}": "",
	} {
		c, err := Read(tree, file("yaml", text))
		if err != nil {
			t.Fatal(err)
		}
		_, meant, _ := strings.Cut(strings.Join(c.Warnings, " "), "did you mean ")
		if strings.TrimSuffix(meant, "?") != want {
			t.Errorf("%s warns %q, want %q", text, c.Warnings, want)
		}
	}
}

func TestAProgramsViperGivesItsSubtree(t *testing.T) {
	v := viper.New()
	v.SetConfigType("yaml")
	text := "volume: 11\nclock: {sim: {model-hz: 59.94, time: {wait: eco}}, seats: [{side: left}, 7, '7']}"
	if err := v.ReadConfig(strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	v.SetDefault("clock.myApp.maxRate", 4)
	v.SetDefault("clock.mass", 2.0)
	v.SetEnvPrefix("app")
	v.SetEnvKeyReplacer(strings.NewReplacer(".", "_", "-", "_"))
	v.AutomaticEnv()
	t.Setenv("APP_CLOCK_SIM_FREEZE_CLOCK", "yes")
	t.Setenv("APP_CLOCK_SIM_TIME_OUT", "a;b")
	set := pflag.NewFlagSet("app", pflag.ContinueOnError)
	set.String("wait", "", "")
	set.String("skips", "", "")
	for key, name := range map[string]string{"clock.sim.time.wait": "wait", "clock.sim.time.max-skips": "skips"} {
		if err := v.BindPFlag(key, set.Lookup(name)); err != nil {
			t.Fatal(err)
		}
	}
	if err := set.Parse([]string{"--wait=spin"}); err != nil {
		t.Fatal(err)
	}

	s := Sources{File: "doom", Viper: v, Key: "Clock"}
	gives(t, s, "/sim/model-hz=double 59.94", "/sim/time/wait=string spin", "/sim/freeze/clock=bool true",
		"/sim/time/max-skips=int 3", "/myApp/maxRate=int 4", outPath+"[1]=string b", "/mass=double 2",
		"/seats/side=string left", "/seats[1]=int 7", "/seats[2]=string 7", "/volume=none ")

	v.Set("clock.sim.time.max-skips", 5*time.Second)
	refuses(t, s, `viper key clock.sim.time.max-skips: /sim/time/max-skips: refused "5s"`)

	tree, _ := newTree()
	c, err := Read(tree, Sources{Viper: v, Key: "clok"})
	if err != nil || !slices.Equal(c.Warnings, []string{`the viper's key "clok" sets nothing`}) {
		t.Errorf("%v, %v", c, err)
	}
}

func TestFlagsJoinAProgramsOwn(t *testing.T) {
	tree, _ := newTree()
	var s Sources
	set := flag.NewFlagSet("app", flag.ContinueOnError)
	own := set.String("config", "", "the program's own")
	s.AddFlags(set, tree)
	err := set.Parse(strings.Fields("-config mine -model-hz 30 --out a -out b -prop /sim/time/wait=spin"))
	if err != nil || *own != "mine" {
		t.Fatal(*own, err)
	}
	gives(t, s, "/sim/model-hz=double 30", outPath+"[1]=string b", "/sim/time/wait=string spin")
}
