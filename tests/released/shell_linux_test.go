//go:build peers

package released_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// An example is one fgtime command of the docs.
type example struct {
	page    string
	setUp   string // the lines above it on its page that set variables
	command string // without its pipes and redirections
}

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$|^    ([^\n]*)$")
	codeSpan  = regexp.MustCompile("`(fgtime [^`]*)`")
	// A command starts a line or follows a shell's operator, and ends at the next operator or at a comment.
	invocation  = regexp.MustCompile(`(?:^|[|;&$] |until )((?:\w+=\S+ )*fgtime [^|;&>#]*)`)
	assignment  = regexp.MustCompile(`^(export FGTIME_\w+=\d+|[a-z]+='.*')$`)
	placeholder = regexp.MustCompile(` \[?[A-Z]{4,}\b`)
)

// examplesOn finds the commands in a page's code blocks, and those in its text that are more than a command's name.
func examplesOn(page, text string) (found []example) {
	text = regexp.MustCompile(`\\\n *`).ReplaceAllString(text, "")
	var lines []string
	for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
		lines = append(lines, strings.Split(block[2]+block[3], "\n")...)
	}
	for _, span := range codeSpan.FindAllStringSubmatch(strings.ReplaceAll(text, "\n", " "), -1) {
		if len(strings.Fields(span[1])) > 3 && !placeholder.MatchString(span[1]) {
			lines = append(lines, span[1])
		}
	}
	setUp := ""
	for _, line := range lines {
		if line = strings.TrimSpace(line); assignment.MatchString(line) {
			setUp += line + "\n"
		}
		for _, match := range invocation.FindAllStringSubmatch(line, -1) {
			e := example{page, setUp, strings.TrimSpace(match[1])}
			if !slices.Contains(found, e) {
				found = append(found, e)
			}
		}
	}
	return found
}

// companions are what the docs take to be running already, by a pattern in the commands that need them.
// The first that matches is started.
var companions = []struct{ pattern, command string }{
	{`get .*/lockstep/`, "fgtime lockstep --telnet 5401"},
	{`fgtime (status|pause|resume|step|reset|date|get|set|ls)\b`,
		"fgtime run --telnet 5401 --http 8080 --prop /sim/freeze/clock=true"},
	{`fgtime watch`, "fgtime run --telnet 5401"},
	{`--join 10`, "fgtime run --group 10.0.0.1:7946 --key-file rig.key --member-name first"},
	{`--join 7946`, "fgtime run --group 7946"},
	{`(--ntp|check) 10`, "fgtime run --serve-ntp 0.0.0.0:123"},
	{`lockstep --connect`, "fgtime lockstep --listen 5029"},
	{`--jsbsim 15137 --fast`, "$rocket"},
}

var (
	// A command without an end is interrupted once its log shows that it is under way.
	hasEnd    = regexp.MustCompile(` --(frames|steps|duration|sim-sec) | -- `)
	underWay  = regexp.MustCompile(`INF (running|playing)|service=lockstep`)
	complaint = regexp.MustCompile(`is not a setting|did you mean`)
)

// Each command runs on a machine of its own, and must end with status 0. This needs root.
func TestTheDocsCommandsStillWork(t *testing.T) {
	source := rig.ReleasedSource(t)
	files := inputFiles(t, source)
	var examples []example
	for page, text := range pages(t, source) {
		examples = append(examples, examplesOn(page, text)...)
	}
	if len(examples) != 106 {
		t.Errorf("found %d of the docs' 106 commands", len(examples))
	}
	for _, e := range examples {
		t.Run(strings.TrimSuffix(filepath.Base(e.page), ".md"), func(t *testing.T) {
			if strings.Contains(e.command, "ls /ai/models") {
				t.Skip("only FlightGear's packets make these properties, as in tests/peers/links")
			}
			t.Parallel()
			e.run(newMachine(t, files, e.command))
		})
	}
}

func (e example) run(m machine) {
	for _, c := range companions {
		if regexp.MustCompile(c.pattern).MatchString(e.command) {
			if p := m.start(e.setUp, c.command); strings.HasPrefix(c.command, "fgtime") {
				p.AwaitLog(underWay.String())
			}
			break
		}
	}
	p, started := m.start(e.setUp, e.command), underWay
	if strings.Contains(e.command, "demo play") {
		started = regexp.MustCompile("service=telnet") // A demo logs nothing else.
	}
	// A run that waits for participants cannot reach its end here. programs_test.go gives it some.
	if !hasEnd.MatchString(e.command) || strings.Contains(e.command, "--wait-for") {
		rig.Eventually(m.t, e.command, func() bool { return p.Exited() || started.MatchString(p.Stderr()) })
		if !p.Exited() {
			_ = syscall.Kill(p.PID(), syscall.SIGINT) // It may end by itself meanwhile.
		}
	}
	if status := p.Wait(); status != 0 || complaint.MatchString(p.Stderr()) {
		m.t.Errorf("%s: exit status %d", e.command, status)
	}
}

// inputFiles returns the content of the files that the commands read, by their names.
func inputFiles(t *testing.T, source string) map[string]string {
	files := matching(t, source, "examples/rig/*.*", "examples/*/*/*.xml", "examples/*/*/*/*.xml", "examples/*/*.txt",
		"clients/python/fgtime/*.py", "examples/clock/*.py")
	between := func(page, from, to string) string {
		_, rest, _ := strings.Cut(read(t, source, "docs", page), from)
		text, _, _ := strings.Cut(rest, to)
		return text
	}
	files["rig.yaml"] = between("config.md", "<<'EOF'\n", "EOF\n")
	files["view.yaml"] = between("config.md", "echo '", "'")
	files["state.xml"] = between("simulink.md", "```xml\n", "```")
	files["capture.csv"] = "Application,MsBetweenPresents\ngame.exe,16.7\ngame.exe,33.4\n"
	for name, original := range map[string]string{
		"frames.txt": "frames.txt", "rig.key": "a18d68f/rig.key", "game.tics": "a18d68f/game.tics",
		"left.jsonl": "baaf068/left.jsonl", "right.csv": "baaf068/right.csv",
	} {
		files[name] = string(stored(t, original))
	}
	// A trace for each pattern of file names. The members have names of their own, so they pass the check.
	files["model-1.csv"] = strings.ReplaceAll(files["right.csv"], ",right", ",model")
	files["left-1.csv"] = strings.ReplaceAll(files["right.csv"], ",right", ",left")
	files["right-1.csv"] = files["right.csv"]
	files["model.jsonl"] = strings.ReplaceAll(files["left.jsonl"], `"left"`, `"model"`)
	// These stand in for the user's programs.
	for _, name := range []string{"fgfs", "viewer", "frames"} {
		files[name] = "#!/bin/sh\n"
	}
	files["autopilot.py"], files["examples/rig/autopilot.py"] = "", ""
	model := idleFMU(t)
	files["Plant.fmu"], files["Pid.fmu"], files["Autopilot.fmu"] = model, model, model
	return files
}

// idleFMU returns an FMU that has the variables that the docs name, and computes nothing.
func idleFMU(t *testing.T) string {
	rig.FMUHelper(t)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "modelDescription.xml"), string(stored(t, "idle.xml")))
	library := filepath.Join(dir, "binaries", "linux64", "idle.so")
	write(t, library, "")
	output(t, "cc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library, "testdata/idle.c")
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	if err := errors.Join(w.AddFS(os.DirFS(dir)), w.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

// A machine is a folder of input files and a network namespace, in which the docs' addresses are local.
type machine struct {
	t         *testing.T
	dir       string
	namespace *rig.Process
}

func newMachine(t *testing.T, files map[string]string, command string) machine {
	m := machine{t: t, dir: t.TempDir()}
	for name, text := range files {
		if !regexp.MustCompile(`(keygen|--record|--out) ` + name).MatchString(command) {
			write(t, filepath.Join(m.dir, name), text)
		}
	}
	m.namespace = rig.StartCommand(t, exec.Command("unshare", "--net", "--mount", "sh", "testdata/network.sh"))
	m.namespace.AwaitLog("ready")
	return m
}

func (m machine) start(setUp, command string) *rig.Process {
	command = strings.NewReplacer(
		"/tmp/", "./", "simulate - ", "simulate - <frames.txt ", "report -\n", "report - <left.jsonl",
	).Replace(command + "\n")
	script := fmt.Sprintf("cd %q\n%sexec env %s", m.dir, setUp, command)
	cmd := exec.Command("nsenter", "--target", strconv.Itoa(m.namespace.PID()), "--net", "--mount", "bash", "-c", script)
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(rig.Binary(m.t))+":"+m.dir+":"+os.Getenv("PATH"))
	return rig.StartCommand(m.t, cmd)
}
