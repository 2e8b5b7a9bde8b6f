package load

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
)

const outPath = "/sim/time/out"

func newTree() (*props.Tree, props.List) {
	tree := props.New()
	props.Declare[float64](tree, props.Spec{
		Path: "/sim/model-hz", Access: props.Live, Default: "120", Min: 1, Max: 1e4, Flag: "model-hz",
	})
	props.Declare[int](tree, props.Spec{Path: "/sim/time/max-skips", Access: props.Live, Default: "3"})
	props.Declare[bool](tree, props.Spec{Path: "/sim/freeze/clock", Access: props.Live})
	props.Declare[float64](tree, props.Spec{
		Path: "/sim/time/offset-sec", Access: props.Live, Aliases: []string{"/sim/time/offset_sec"},
	})
	props.Declare[string](tree, props.Spec{
		Path: "/sim/time/wait", Access: props.Live, Default: "eco", Choices: []string{"eco", "spin"},
	})
	props.Declare[int](tree, props.Spec{Path: "/sim/frame-rate"})
	props.Declare[int](tree, props.Spec{Path: "/myApp/maxRate", Access: props.Live})
	return tree, props.DeclareList(tree, props.Spec{Path: outPath + "[N]", Flag: "out"})
}

// file gives text in the format of an extension.
func file(ext, text string) Sources {
	if ext == "xml" {
		text = "<PropertyList>" + text + "</PropertyList>"
	}
	return Sources{File: "c." + ext, Text: []byte(text)}
}

func flags(t *testing.T, texts ...string) (all []Flag) {
	t.Helper()
	for _, text := range texts {
		f, err := ParseFlag("--prop", text)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, f)
	}
	return all
}

// folder writes files, given as name and text, and returns the path of the first.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, files[0])
}

// gives checks that sources load without a warning, and each "path=type value".
func gives(t *testing.T, sources Sources, want ...string) *props.Tree {
	t.Helper()
	tree, _ := newTree()
	if c, err := Into(tree, sources); err != nil || len(c.Warnings) > 0 {
		t.Errorf("%.200q: %v, %v", sources.Text, err, c)
		return tree
	}
	for _, pair := range want {
		path, _, _ := strings.Cut(pair, "=")
		if v := tree.Get(path); fmt.Sprint(path, "=", v.Type(), " ", v) != pair {
			t.Errorf("%.200q: got %s %q, want %s", sources.Text, v.Type(), v, pair)
		}
	}
	return tree
}

func refuses(t *testing.T, sources Sources, want string) {
	t.Helper()
	tree, _ := newTree()
	if _, err := Into(tree, sources); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.100q: got %.300v, want %q", sources.Text, err, want)
	}
	if clean, _ := newTree(); dump(tree) != dump(clean) {
		t.Errorf("%.100q was refused, but changed the tree", sources.Text)
	}
}

func dump(tree *props.Tree) string {
	var b strings.Builder
	var walk func(props.Snapshot)
	walk = func(s props.Snapshot) {
		fmt.Fprintf(&b, "%s=%s %q\n", s.Node.Path(), s.Value.Type(), s.Value)
		for _, child := range s.Children {
			walk(child)
		}
	}
	walk(tree.Root().Snapshot(props.MaxDepth))
	return b.String()
}

func TestPrecedence(t *testing.T) {
	sources := file("yaml", "sim: {model-hz: 1, time: {max-skips: 1, wait: spin}}")
	t.Setenv("FGTIME_MODEL_HZ", "2")
	t.Setenv("FGTIME_SIM_TIME_MAX_SKIPS", "2")
	t.Setenv("FGTIME_SIM_TIME_WAIT", "")
	t.Setenv("FGTIME_SIM", "would hide all of sim from viper's AutomaticEnv")
	gives(t, sources, "/sim/model-hz=double 1")
	sources.Env, sources.Flags = true, flags(t, "/sim/model-hz=9", "SIM/Model-Hz=3")
	gives(t, sources, "/sim/model-hz=double 3", "/sim/time/max-skips=int 2",
		"/sim/time/wait=string spin", "/sim/time/offset-sec=double 0")
}

func TestEnvironmentMistakes(t *testing.T) {
	t.Setenv("FGTIME_MODEL_HS", "1")
	tree, _ := newTree()
	if c, err := Read(tree, Sources{Env: true}); err != nil ||
		!slices.Equal(c.Warnings, []string{"FGTIME_MODEL_HS is not a setting; did you mean FGTIME_MODEL_HZ?"}) {
		t.Errorf("%v, %v", c, err)
	}
	t.Setenv("FGTIME_MODEL_HZ", "fast")
	refuses(t, Sources{Env: true}, `FGTIME_MODEL_HZ: /sim/model-hz: refused "fast"`)
	t.Setenv("FGTIME_SIM_MODEL_HZ", "60")
	refuses(t, Sources{Env: true}, "FGTIME_SIM_MODEL_HZ and FGTIME_MODEL_HZ both set /sim/model-hz")
}

func TestAStrongerLayerReplacesAList(t *testing.T) {
	for _, c := range []struct {
		env   string
		flags []Flag
		want  string
	}{
		{"", nil, "a b c"},
		{"d;e", nil, "d e"},
		{"d;e", []Flag{{Path: outPath, Values: []string{"f"}}}, "f"},
		{"d;e", flags(t, outPath+"[1]=x"), "d x"},
		{"", flags(t, outPath+"[0]=x"), "x b c"},
		{"", flags(t, outPath+"[1]=x", outPath+"=y"), "y x"},
		{"", flags(t, outPath+"="), ""},
	} {
		t.Setenv("FGTIME_OUT", c.env)
		sources := file("yaml", "sim: {time: {out: [a, b, c]}}")
		sources.Env, sources.Flags = true, c.flags
		tree, list := newTree()
		if _, err := Into(tree, sources); err != nil || strings.Join(list.Get(), " ") != c.want {
			t.Errorf("%q and %v: %q, %v; want %q", c.env, c.flags, list.Get(), err, c.want)
		}
	}
}

func TestFlagsOnUsersOwnKeys(t *testing.T) {
	sources := file("xml", `<n type="int">1</n><gain type="int">1</gain><rate alias="/sim/model-hz"/>`)
	sources.Flags = flags(t, "/n=2", "/gain=1.5", "/rate=240", "double:/typed=2", "/text=a=b")
	gives(t, sources, "/n=int 2", "/gain=unspecified 1.5", "/sim/model-hz=double 240",
		"/rate=double 240", "/typed=double 2", "/text=unspecified a=b")
	for _, text := range []string{"/a", "=1"} {
		if _, err := ParseFlag("--prop", text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
	refuses(t, Sources{Flags: flags(t, "/=1")}, "names nothing")
}

func TestNearMisses(t *testing.T) {
	tree, _ := newTree()
	for typed, want := range map[string]string{
		"/sim/model_hz": "/sim/model-hz", "/sim/mdoel-hz": "/sim/model-hz",
		"/sim.model-hz": "/sim/model-hz", "/model-hz": "/sim/model-hz",
		"/sim/modelHz": "/sim/model-hz", "/sim/max-skips": "/sim/time/max-skips",
		"/sim/time/offset": "/sim/time/offset-sec",
		"/sim/time/wiat":   "/sim/time/wait", "/sim/tmie/wait": "/sim/time/wait", "/out[2]": outPath,
		"/sim/model-hz": "", "/sim/time/offset_sec": "", "/sim/time/warp": "", "/mine/model-hz": "", "/": "", "/1": "",
	} {
		if got := Suggest(tree, typed); got != want {
			t.Errorf("%s suggests %q, want %q", typed, got, want)
		}
	}
	c, err := Into(tree, file("yaml", "sim:\n  model_hz: 60\n  freeze: true"))
	if want := []string{
		"c.yaml:2: /sim/model_hz is not a setting; did you mean /sim/model-hz?",
		"c.yaml:3: /sim/freeze holds other settings, and a value there has no effect",
	}; err != nil || !slices.Equal(c.Warnings, want) || tree.Get("/sim/model_hz").Int() != 60 {
		t.Errorf("%v, %v", c, err)
	}
}

func TestLoadsShareNothing(t *testing.T) {
	for i := 1; i <= 8; i++ {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			gives(t, file("toml", fmt.Sprintf("sim.model-hz = %d\nonly%[1]d = 1", i)),
				fmt.Sprint("/sim/model-hz=double ", i), fmt.Sprintf("/only%d=none ", i-1))
		})
	}
}
