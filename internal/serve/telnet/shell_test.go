package telnet

import (
	"bytes"
	"maps"
	"net"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

func TestPauseAndSpeedUpActOnTheNextFrame(t *testing.T) {
	f := start(t)
	u := f.dial()
	f.Frame()
	for _, step := range []struct {
		command string
		steps   int
	}{{"run pause", 0}, {"run pause", 2}, {"setd /sim/speed-up 4", 8}, {"setb /sim/freeze/clock 1", 0}} {
		u.ask(step.command)
		if got := f.Frame().SimSteps; got != step.steps {
			t.Errorf("after %s: %d steps, want %d", step.command, got, step.steps)
		}
	}
}

func TestABadWriteIsRefusedInBothModes(t *testing.T) {
	f := start(t)
	u := f.dial()
	for command, cause := range map[string]string{
		"set /sim/model-hz 0":                   "out of the range",
		"seti /sim/speed-up fast":               "not a finite number",
		"setd /sim/speed-up nan":                "not a finite number",
		"setd /sim/speed-up 1 2":                "one number",
		"setb /sim/freeze/clock maybe":          "not true, false",
		"setb /sim/freeze/clock":                "true or false",
		"set /sim/time/elapsed-sec 5":           "it is an output",
		"set /sim/time/telnet/allow-writes yes": "read at start",
		"del /sim speed-up":                     "cannot be removed",
		"del /sim ..":                           "name of its child",
		"del /sim":                              "name of its child",
	} {
		u.wantError(command, cause)
	}
	u.send("data\r\nset /sim/speed-up -1\r\nget /sim/speed-up\r\nget /sim/model-hz\r\n")
	u.expect(`-ERR "/sim/speed-up: refused`)
	u.until("\r\n")
	u.expect("1\r\n120\r\n")
}

func TestAFailedCommandAndATypoAreLogged(t *testing.T) {
	f := start(t)
	u := f.dial()
	u.want("run property-assign property=/sim/speed-up value=-1", "*failed*")
	u.want("run pause now", "*failed*")
	u.want("set /sim/speedup 2", "/sim/speedup = '2' (string)")
	for _, want := range []string{"out of the range", "not KEY=VALUE", "did you mean /sim/speed-up?"} {
		if !strings.Contains(f.Logged(), want) {
			t.Errorf("the log lacks %q:\n%s", want, f.Logged())
		}
	}
}

func TestRepeatedArgumentsAndIndexedDeletes(t *testing.T) {
	u := start(t).dial()
	u.ask("seti /a/x[2] 7")
	u.want("run property-assign property=/a/y property=/a/x[2]", "<completed>")
	u.want("del /a x 2", "Delete /ax")
	u.want("del /a x 2", "Delete /ax")
	u.want("ls /a", "y =\t'7'\t(int)")
}

func TestLs2ListsForPrograms(t *testing.T) {
	f := start(t)
	f.Set("/a/note", "it's\ntwo lines")
	u := f.dial()
	u.ask("setd /a/x[2] 1798275000.008333")
	u.ask("seti /a/b/c 1")
	u.send("data\r\nls2 /a\r\nls2 /nothing\r\n")
	u.expect("0 note 0 unspecified it's\\ntwo lines\r\n0 x 2 double 1798275000.008333\r\n1 b 0 none \r\n" +
		"-ERR \"node '/nothing' not found\"\r\n")
}

func TestAValueCannotFakeAReply(t *testing.T) {
	f := start(t)
	f.Set("/note", "é\r\n/> \x1b[2J")
	u := f.dial()
	u.send("data\r\nget /note\r\n")
	u.expect(`é\r\n/> \x1b[2J` + "\r\n")
}

func TestCommandsMayArriveInPieces(t *testing.T) {
	u := start(t).pipe()
	for _, b := range []byte("\xff\xfb\x1f\xff\xfd\x03\ufeffget /sim/model-hz\r\x00\n") {
		u.send(string([]byte{b}))
	}
	u.expect("/sim/model-hz = '120' (int)\r\n/> ")
}

func TestALineCutOffByTheEndIsNotRun(t *testing.T) {
	f := start(t)
	u := f.dial()
	u.send("data\nget /sim/model-hz\nset /sim/model-hz 24")
	if err := u.conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	if got := u.rest(); got != "120\r\n" || f.Tree.Get("/sim/model-hz").Int() != 120 {
		t.Errorf("got %q, and the rate is %v", got, f.Tree.Get("/sim/model-hz"))
	}
}

func values(n props.Snapshot, strip string, into map[string]props.Value) map[string]props.Value {
	for _, child := range n.Children {
		into[strings.TrimPrefix(child.Node.Path(), strip)] = child.Value
		values(child, strip, into)
	}
	return into
}

func TestADumpLoadsBackAsTheSameTree(t *testing.T) {
	f := start(t)
	path := rapid.StringMatching(`(/[abc](\[[12]\])?){1,3}`)
	value := rapid.OneOf(
		rapid.Map(rapid.Bool(), props.Of), rapid.Map(rapid.Int32(), props.Of), rapid.Map(rapid.Int64(), props.Of),
		rapid.Map(rapid.Float32(), props.Of), rapid.Map(rapid.Float64(), props.Of),
		rapid.Map(rapid.StringMatching(`[ a<>&"'é\r\n\t]{0,8}`), props.Of),
		rapid.Map(rapid.StringMatching(`[ a1]{1,3}`), props.Untyped),
	)
	proptest.Check(t, func(t *rapid.T) {
		_ = f.Tree.Apply(props.Write{Path: "/top", Remove: true}) // It is missing the first time.
		for path, v := range rapid.MapOfN(path, value, 1, 10).Draw(t, "values") {
			if err := f.Tree.Set("/top"+path, v); err != nil {
				t.Fatal(err)
			}
		}
		var out bytes.Buffer
		s := newShell(f.server, &out)
		s.execute("data")
		s.execute("dump /top")
		if err := s.out.Flush(); err != nil {
			t.Fatal(err)
		}
		loaded := props.New()
		if _, err := load.Into(loaded, load.Sources{File: "dump.xml", Text: out.Bytes()}); err != nil {
			t.Fatal(err, "\n", out.String())
		}
		top, _ := f.Tree.Find("/top")
		want := values(top.Snapshot(props.MaxDepth), "/top", map[string]props.Value{})
		if got := values(loaded.Root().Snapshot(props.MaxDepth), "", map[string]props.Value{}); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v from\n%s", got, want, out.String())
		}
	})
}

func TestDumpOfALeafHasFullPrecision(t *testing.T) {
	u := start(t).dial()
	u.ask("setd /x 1700000000.123456")
	u.send("dump /x\r\n")
	u.expect(dumpHead + "  <x type=\"double\">1700000000.123456</x>\n" + dumpTail + "/> ")
}

func FuzzShell(f *testing.F) {
	for _, e := range readCapture(f, "testdata/telnet.jsonl") {
		f.Add(e.Send)
	}
	f.Add("set /sim/speed-up 3\nrun pause\ndel /demo x\nsubscribe /new\n")
	session := start(f, "/demo/x=1")
	session.server.readOnly = true
	open := start(f, "/demo/x=1")
	state := func() map[string]props.Value {
		return values(session.Tree.Root().Snapshot(props.MaxDepth), "", map[string]props.Value{})
	}
	before := state()
	f.Fuzz(func(t *testing.T, text string) {
		for _, server := range []*server{session.server, open.server} {
			var out bytes.Buffer
			s := newShell(server, &out)
			for line := range strings.Lines(text) {
				s.execute(string(withoutPreamble([]byte(line))))
				if err := s.out.Flush(); err != nil {
					t.Fatal(err)
				}
				if !s.dataMode && !s.quit && !strings.HasSuffix(out.String(), indexed(s.dir)+"> ") {
					t.Fatalf("no prompt after %q: %q", line, out.String())
				}
				out.Reset()
				s.push()
			}
			s.subscription.Close()
		}
		if !maps.Equal(state(), before) {
			t.Fatal("a read-only client changed the tree")
		}
	})
}
