package workload

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/base/sheet"
)

// play returns every step, warning and error as one line.
func play(text, app string) string {
	var log []string
	r := NewReader(strings.NewReader(text), "f")
	r.App, r.Warn = app, func(warning string) { log = append(log, "("+warning+")") }
	for {
		switch step, err := r.Next(); {
		case errors.Is(err, io.EOF):
			return strings.Join(log, " ")
		case err != nil:
			return strings.Join(append(log, err.Error()), " ")
		case step.Write != "":
			log = append(log, step.Write)
		default:
			log = append(log, fmt.Sprint(step.Work))
		}
	}
}

const (
	presentMon1 = "Application,ProcessID,SwapChainAddress,Dropped,TimeInSeconds,msBetweenPresents,msInPresentAPI\n"
	presentMon2 = "Application,ProcessID,SwapChainAddress,CPUStartTime,FrameTime,CPUBusy\n"
	mangoHud    = "os,cpu,gpu,ram,kernel,driver,cpuscheduler\nLinux,\"a CPU, 8 cores\",a GPU,16,6.1,Mesa,none\n" +
		"fps,frametime,cpu_load,elapsed\n"
	twoApps = presentMon2 + "game.exe,1,0xA,0,10,1\ndwm.exe,2,0xB,1,99,1\ngame.exe,1,0xA,2,11,1\n"
)

var cases = []struct{ text, app, want string }{
	{"", "", ""},
	{"\ufeff# a script\r\n\r\n15\r\n 0.25 # quick\r\n/a/b = c#d # why\r\n1e3", "", "15ms 250µs /a/b=c#d 1s"},
	{"5\n\nabc\n", "", `5ms f: line 3: "abc" is not a number of milliseconds or /path=value`},
	{"5\n16,7\n", "", `5ms f: line 2: "16,7" is not a number of milliseconds or /path=value`},
	{"NaN\n5\n", "",
		`f: line 1: "NaN" is not a number of milliseconds or /path=value; ` +
			`nor is this a capture with a frame-time column`},
	{"-1\n", "", "f: line 1: -1 ms is not from 0 to a year"},
	{"31622400001\n", "", "f: line 1: 3.1622400001e+10 ms is not from 0 to a year"},
	{"/sim/speed-up\n", "", `f: line 1: "/sim/speed-up" is not /path=value`},
	{"1\n" + strings.Repeat("1", sheet.MaxLine+1), "", "1ms f: line 2: longer than the limit of 65536 bytes"},

	{presentMon1 + "game.exe,1,0xA,0,0.1,16.5,1\ngame.exe,1,0xA,1,0.2,33,1\n", "", "16.5ms 33ms"},
	{presentMon2 + "game.exe,1,0xA,0,NA,1\ngame.exe,1,0xA,0,7,1\ngame.exe,1,0xB,0,8,1\n", "",
		"7ms (f: 1 row was left out for having no frame time) " +
			"(f: 1 row was left out for not being of the first swap chain)"},
	{twoApps, "", `10ms f: line 3: the capture holds "dwm.exe" as well as "game.exe": choose one with --app`},
	{presentMon2 + "game.exe,1,0x0,0,7,1\ngame.exe,2,0x0,0,8,1\n", "",
		"7ms (f: 1 row was left out for not being of the first swap chain)"},
	{twoApps, "GAME.exe", "10ms 11ms"},
	{twoApps, "other", `f: no frame is of the application "other"`},
	{mangoHud + "50,20,1,0\n100,10,1,2\n100,1", "",
		"20ms 10ms (f: line 6: the last row is cut short, and is left out)"},
	{mangoHud + "50,20000,1,0\n", "", "20ms"},
	{mangoHud + "50,5,19,8,1,0\n", "", "f: line 4: 6 columns, where the header has 4; are there decimal commas?"},
	{mangoHud, "", "f: the capture has no frames"},
	{"\"FPS\";\"FrameTime\"\n;\n62,5;\"16,0\"\n", "", "16ms"},
	{strings.Repeat("//Main Memory=16 GB\n", sheet.MaxPreamble) + presentMon1 + "game.exe,1,0xA,0,0.1,16.5,1\n", "",
		"16.5ms"},
	{"//sim/speed-up=2\n5\n", "", "//sim/speed-up=2 5ms"},
	{"/home/me/game\nThe frametime of a game\nfps | Frame time (ms)\n50 | 20\n", "", "20ms"},
	{"Application,CPUBusy,CPUWait\ngame.exe,10,6.5\ngame.exe,19.75,0.25\n", "", "16.5ms 20ms"},
	{"fps,frametime\n100,10\nN/A,N/A\n#N/A,#N/A\n5,nan\n50,20\n", "",
		"10ms 20ms (f: 3 rows were left out for having no frame time)"},
	{"Application,MsBetweenPresents\n#1 viewer.exe,10\n# a remark, in words\n#1 viewer.exe,20\n", "", "10ms 20ms"},
	{"Application;MsBetweenPresents\n# 1;10\n# 1;20\n", "", "10ms 20ms"},
	{"fps,frametime\n100,10\n#DIV/0!,25\n# 1,2\n#3,4\n#remark\nfps,frametime\n50,20\n", "", "10ms 25ms 20ms"},
	{"Application,MsBetweenPresents\na,16.50\na,\"1,250.75\"\na,\"1,250\"\n", "", "16.5ms 1.25075s 1.25s"},
	{"Application;MsBetweenPresents\na;16,667\na;16,666\na;1.250\n", "", "16.667ms 16.666ms 1.25s"},
	{"frametime\n16\n17\n16.667\n", "", "16ms 17ms 16.667ms"},
	{"fps;frametime\n1;16\n1;17\n1;1,250\n", "", `16ms 17ms f: line 4: "1,250" is ` + sheet.ErrAmbiguous.Error()},
	{mangoHud + "250,4,1,100000000\n250,4,1,200000000\n250,4,1,300000000\n", "", "4ms 4ms 4ms " +
		"(f: the rows are samples, not every frame: 12ms of a 200ms log is played; " +
		"MangoHud logs every frame with log_interval=0)"},
	{mangoHud + "250,4,1,4000000\n250,4,1,8000000\n250,4,1,12000000\n", "", "4ms 4ms 4ms"},
	{mangoHud + "250,4000,1,4000\n250,4000,1,8000\n250,4000,1,12000\n", "", "4ms 4ms 4ms"},
	{"fps,frametime\n100,10\nTotal,10\n", "", "10ms (f: 1 row was left out for being a total or a mean)"},
	{"PK\x03\x04", "", "f: a workbook or a zip file: save the sheet as CSV"},
}

func TestReader(t *testing.T) {
	for _, c := range cases {
		if got := play(c.text, c.app); got != c.want {
			t.Errorf("%.200q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, c := range cases {
		f.Add(c.text[:min(len(c.text), 500)], c.app)
	}
	f.Fuzz(func(t *testing.T, text, app string) {
		r := NewReader(strings.NewReader(text), "f")
		r.App = app
		for {
			step, err := r.Next()
			if err != nil {
				if !errors.Is(err, io.EOF) && !strings.HasPrefix(err.Error(), "f: ") {
					t.Errorf("the error has no place: %v", err)
				}
				return
			}
			if step.Work < 0 || step.Work > maxWork {
				t.Fatalf("work of %v", step.Work)
			}
		}
	})
}
