//go:build unix

// Package share_test splits systems over members: in this process, and with the real binary.
package share_test

import (
	"bufio"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// play joins a participant whose state is chaotic, so that one input out of place changes all that follows.
// before, if set, is called before each step.
func play(t testing.TB, s *syncrig.Session, name, reads string, period int, before func(step int)) {
	conn, err := net.Dial("tcp", s.Address("participants"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "join 1 name=%s period=%d get=%s set=/%[1]s/out\n", name, period, reads)
	go func() {
		defer conn.Close()
		state := 0.3
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			words := strings.Fields(lines.Text())
			switch words[0] {
			case "reset":
				state = 0.3
			case "end":
				return
			case "step":
				step, _ := strconv.Atoi(words[1])
				input, _ := strconv.ParseFloat(words[6], 64)
				if before != nil {
					before(step)
				}
				state = math.Mod(3.9*state*(1-state)+input/7, 1)
				fmt.Fprintf(conn, "done %d %v\n", step, state)
			}
		}
	}()
}

// A crew is members with a key, which are named a, b, c and so on.
type crew struct {
	t       testing.TB
	key     string
	members []*syncrig.Session
}

func newCrew(t testing.TB) *crew {
	return &crew{t: t, key: rig.File(t, "rig.key", rig.Run(t, "", "keygen").Stdout())}
}

func (c *crew) flags(name, line string) []string {
	place := []string{"--group", "0"}
	if len(c.members) > 0 {
		place = []string{"--join", c.members[0].Address("group")}
	}
	return slices.Concat(place, []string{"--key-file", c.key, "--member-name", name}, strings.Fields(line))
}

func (c *crew) start(name, line string) *syncrig.Session {
	s := syncrig.Start(c.t, c.flags(name, line)...)
	c.members = append(c.members, s)
	return s
}

// A record is a file of step records.
type record string

func newRecord(t testing.TB) record { return record(filepath.Join(t.TempDir(), "steps.jsonl")) }

func (r record) flags() string {
	return " --out-steps " + string(r) + " --record /a/out --record /b/out --record /c/out --record /c/relay "
}

// rows waits for the first rows of a run, and returns them without the run's number.
func (r record) rows(t testing.TB, run, count int) (rows []string) {
	t.Helper()
	mark := fmt.Sprintf(`"run":%d,`, run)
	rig.Eventually(t, fmt.Sprint(count, " rows of run ", run), func() bool {
		text, _ := os.ReadFile(string(r))
		rows = nil
		for line := range strings.Lines(string(text)) {
			if strings.Contains(line, mark) && strings.HasSuffix(line, "\n") && len(rows) < count {
				rows = append(rows, strings.Replace(line, mark, "", 1))
			}
		}
		return len(rows) == count
	})
	return rows
}

func expectRows(t *testing.T, got, want []string) {
	t.Helper()
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("the rig has\n%sand a lone session\n%s", got[i], want[i])
		}
	}
}

const (
	oneModel = "--participants 0 --wait-for 1 "
	// In the ring, b reads a through a connection on c.
	relay = " --connect /a/out=/c/relay "
)

func playRing(t testing.TB, a, b, c *syncrig.Session, before func(int)) {
	play(t, a, "a", "/c/out", 1, before)
	play(t, b, "b", "/c/relay", 3, nil)
	play(t, c, "c", "/b/out", 1, nil)
}

func loneRows(t *testing.T, steps int) []string {
	r := newRecord(t)
	lone := syncrig.Start(t, strings.Fields(fmt.Sprint("--participants 0 --wait-for 3 --fast --steps ", steps, relay, r.flags()))...)
	playRing(t, lone, lone, lone, nil)
	return r.rows(t, 0, steps+1)
}

// ring starts three members that each have a model, and returns their records.
func (c *crew) ring(flags string, before func(int)) (records []record) {
	for i, own := range []string{"--wait-members 3", "", relay} {
		name := string(rune('a' + i))
		records = append(records, newRecord(c.t))
		c.start(name, oneModel+flags+" --share /"+name+records[i].flags()+own)
	}
	playRing(c.t, c.members[0], c.members[1], c.members[2], before)
	return records
}

func await(t testing.TB, s *syncrig.Session, path, part string) {
	t.Helper()
	rig.Eventually(t, part+" in "+path, func() bool { return strings.Contains(s.Try("get", path).Stdout(), part) })
}

const waitingFor = "/sim/time/stepped/waiting-for"

func TestThreeMembersGiveALoneRunsRowsInRealTimeAndAfterAReset(t *testing.T) {
	const steps = 120
	want, c := loneRows(t, steps), newCrew(t)
	records := c.ring("", nil)
	for run := range 2 {
		for _, r := range records {
			expectRows(t, r.rows(t, run, len(want)), want)
		}
		c.members[run].Do("reset")
	}
}

func TestThreeMembersGiveALoneRunsRowsFlatOutAndEndTogether(t *testing.T) {
	const steps = 600
	want, c := loneRows(t, steps), newCrew(t)
	records := c.ring(fmt.Sprint("--fast --steps ", steps), nil)
	for i, m := range c.members {
		if status := m.Wait(); status != 0 {
			t.Fatalf("exit status %d: %s", status, m.Stderr())
		}
		expectRows(t, records[i].rows(t, 0, len(want)), want)
	}
}

func TestThreeMembersRepeatTheirRowsInARewindAndFlyOnAsBefore(t *testing.T) {
	const steps = 150
	want, c := loneRows(t, steps), newCrew(t)
	records := c.ring("", nil)
	records[0].rows(t, 0, 100)
	c.members[1].Do("rewind", "--to", "0.5")
	c.members[2].Do("resume")
	for _, r := range records {
		expectRows(t, r.rows(t, 1, len(want)), want)
	}
}

func TestARewindRepeatsAWriteThatWasMadeOnAnotherMember(t *testing.T) {
	c, r := newCrew(t), newRecord(t)
	c.start("a", "--wait-members 2 --share /a --prop double:/a/out=0.5")
	b := c.start("b", oneModel+"--share /b"+r.flags())
	play(t, b, "b", "/a/out", 1, nil)
	r.rows(t, 0, 10)
	b.Do("set", "/a/out=0.25")
	steps := int(b.Next().Sim*120) + 60
	want := r.rows(t, 0, steps+1)
	if !strings.Contains(want[5], `"/a/out":0.5,`) || !strings.Contains(want[steps], `"/a/out":0.25,`) {
		t.Fatalf("the write is not between\n%s%s", want[5], want[steps])
	}
	b.Do("rewind", "--to", fmt.Sprint(float64(steps)/120))
	expectRows(t, r.rows(t, 1, len(want)), want)
}

func TestARosterHoldsStepZeroForAnOwnerThatComesLater(t *testing.T) {
	c, r := newCrew(t), newRecord(t)
	const roster = "--prop /sim/time/group/roster[0]=a --prop /sim/time/group/roster[1]=b "
	c.start("a", roster+r.flags()).Next()
	// A guest makes up the number, but is not who the rig waits for.
	c.start("guest", "").Next()
	c.start("b", roster+"--share /b --prop /b/out=0.5")
	if first := r.rows(t, 0, 1)[0]; !strings.Contains(first, `"/b/out":0.5`) {
		t.Errorf("step 0 is %s", first)
	}
}

func TestARecorderThatStopsHoldsNobodyAndLaterHasEveryRow(t *testing.T) {
	c, own, far := newCrew(t), newRecord(t), newRecord(t)
	a := c.start("a", oneModel+"--wait-members 2 --share /a"+own.flags())
	play(t, a, "a", "/a/out", 1, nil)
	b := c.start("b", "--participants 0"+far.flags())
	far.rows(t, 0, 10)
	b.Signal(syscall.SIGSTOP)
	want := own.rows(t, 0, int(a.Next().Sim*120)+120)
	b.Signal(syscall.SIGCONT)
	expectRows(t, far.rows(t, 0, len(want)), want)
}

func TestASettingCannotBeShared(t *testing.T) {
	for _, path := range []string{"/sim/speed-up", "/sim/time/gmt"} {
		p := rig.Run(t, "", "run", "--group", "0", "--share", path)
		if p.Wait() != 2 || !strings.Contains(p.Stderr(), "--connect the value to another path") {
			t.Errorf("%s: exit status %d: %s", path, p.Wait(), p.Stderr())
		}
	}
}

func TestASharedPathThatHasNoSignalIsNamed(t *testing.T) {
	a := newCrew(t).start("a", "--share /position --share /orientaton --prop /position/altitude-ft=1")
	a.AwaitLog("1 signals, none at /orientaton")
}

func TestALateRowHoldsSimTimeAndNamesItsMember(t *testing.T) {
	const steps = 90
	want, c, release := loneRows(t, steps), newCrew(t), make(chan struct{})
	records := c.ring("", func(step int) {
		if step == 30 {
			<-release
		}
	})
	await(t, c.members[2], waitingFor, "the signals of a on c")
	close(release)
	expectRows(t, records[1].rows(t, 0, len(want)), want)
}

func TestAnOwnerThatIsLostHoldsItsReadersUntilItComesBackAndTheRigIsReset(t *testing.T) {
	const steps = 60
	want, c := loneRows(t, steps), newCrew(t)
	records := c.ring("", nil)
	records[0].rows(t, 0, 10)
	c.members[1].Kill()
	await(t, c.members[0], waitingFor, "the models of b, which is lost")
	if p := c.members[0].Try("set", "/b/out=1"); !strings.Contains(p.Stderr(), "its owner, b, has gone") {
		t.Errorf("a write for a lost owner got %q", p.Stderr())
	}
	again := c.start("b", oneModel+"--share /b")
	play(t, again, "b", "/c/relay", 3, nil)
	await(t, again, "/sim/time/stepped/participant/name", "b")
	again.Do("reset")
	for _, i := range []int{0, 2} {
		expectRows(t, records[i].rows(t, 1, len(want)), want)
	}
}

func TestResumingWithoutALostOwnerFreesItsReaders(t *testing.T) {
	c := newCrew(t)
	records := c.ring("", nil)
	records[0].rows(t, 0, 10)
	c.members[1].Kill()
	await(t, c.members[0], waitingFor, "the models of b, which is lost")
	held := int(c.members[0].Next().Sim * 120)
	c.members[0].Do("resume", "--without", "b")
	for _, i := range []int{0, 2} {
		if last := records[i].rows(t, 0, held+60)[held+59]; !strings.Contains(last, `"exact":false`) {
			t.Errorf("a row without its owner is not marked: %s", last)
		}
	}
}

func TestAMemberThatJoinsLateRecordsTheOwnersRows(t *testing.T) {
	c, own, late := newCrew(t), newRecord(t), newRecord(t)
	a := c.start("a", oneModel+"--share /a"+own.flags())
	play(t, a, "a", "/a/out", 1, nil)
	own.rows(t, 0, 30)
	// With --participants its rows have the field exact, as the owner's do.
	c.start("b", "--participants 0"+late.flags())
	got := late.rows(t, 0, 60)
	first, err := strconv.Atoi(strings.FieldsFunc(got[0], func(r rune) bool { return r == ':' || r == ',' })[1])
	if err != nil || first < 30 {
		t.Fatalf("the first row is %s", got[0])
	}
	expectRows(t, got, own.rows(t, 0, first+60)[first:])
}

func TestEveryMemberSeesSharedValuesAndCanSetThem(t *testing.T) {
	c := newCrew(t)
	a := c.start("a", "--share /controls --prop double:/controls/gain=2 --prop bool:/controls/gear=true")
	b, third := c.start("b", ""), c.start("c", "")
	a.Do("pause")
	await(t, b, "/controls/gain", "2")
	b.Do("set", "--create", "/controls/gain=3.5", "/controls/flight/aileron=0.25")
	for _, m := range []*syncrig.Session{a, b} {
		if got := m.Do("get", "/controls/gain") + " " + m.Do("get", "/controls/flight/aileron"); got != "3.5 0.25" {
			t.Errorf("right after the write a member has %s", got)
		}
	}
	await(t, third, "/controls/flight/aileron", "0.25")
	if p := b.Try("set", "/controls/gear=0.5"); p.Wait() == 0 || !strings.Contains(p.Stderr(), "not true or false") {
		t.Errorf("a value that does not fit got %q", p.Stderr())
	}
	await(t, b, "/sim/time/links/link[1]/state", "up")
}

func TestAMemberThatOnlyLooksNeverHoldsTheRig(t *testing.T) {
	c, own := newCrew(t), newRecord(t)
	a := c.start("a", oneModel+"--share /a"+own.flags())
	play(t, a, "a", "/a/out", 1, nil)
	b := c.start("b", "")
	await(t, b, "/a/out", "0.")
	b.Signal(syscall.SIGSTOP)
	defer b.Kill()
	own.rows(t, 0, int(a.Next().Sim*120)+240)
}

func TestTwoMembersThatOfferOnePathAreBothNamed(t *testing.T) {
	c := newCrew(t)
	a := c.start("a", "--share /position")
	a.Next()
	b := rig.Run(t, "", append([]string{"run"}, c.flags("b", "--share /position/altitude-ft")...)...)
	const want = "both a and b offer /position/altitude-ft"
	if b.Wait() != 2 || !strings.Contains(b.Stderr(), want) {
		t.Errorf("exit status %d: %s", b.Wait(), b.Stderr())
	}
	a.AwaitLog(want)
	a.Next()
}

func TestConnectionsThatGoRoundTheRigAreRefused(t *testing.T) {
	c := newCrew(t)
	a := c.start("a", "--wait-members 2 --share /a --connect /b/x=/a/x")
	b := c.start("b", "--share /b --connect /a/x=/b/x")
	rig.Eventually(t, "a member to end", func() bool { return a.Exited() || b.Exited() })
	if logs := a.Stderr() + b.Stderr(); !strings.Contains(logs, "go round in a circle") {
		t.Error(logs)
	}
}
