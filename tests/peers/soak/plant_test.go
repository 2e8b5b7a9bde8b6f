//go:build peers && linux

package soak_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// The plant has two tanks. The pilot's program, on sim time, fills one, and the desk's stick fills the other.
// A tank sums its inflow, so one input out of place changes every later row.
const (
	plant = iota
	pilot
	desk
)

var memberNames = [...]string{"plant", "pilot", "desk"}

const modelHz = 100

const stickProtocol = `<PropertyList><generic><input><line_separator>newline</line_separator>
<chunk><node>/controls/stick</node><type>double</type></chunk></input></generic></PropertyList>`

// A plantRig is three members, each in a network namespace, on a switch in the test's own.
type plantRig struct {
	t        *testing.T
	folder   string
	machines [len(memberNames)]syncrig.Machine
	members  [len(memberNames)]*rig.Process
}

func hostOf(i int) string { return fmt.Sprint("10.77.0.", i+1) }
func httpOf(i int) string { return hostOf(i) + ":8000" }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPlantRig(t *testing.T) *plantRig {
	r := &plantRig{t: t, folder: t.TempDir()}
	t.Setenv("FGTIME_HTTP_TOKEN", "the-token-of-this-test")
	rig.FMUHelper(t)
	check(t, os.CopyFS(r.folder, os.DirFS(filepath.Join(rig.Root(t), "tests", "peers", "simclock", "testdata"))))
	check(t, os.WriteFile(filepath.Join(r.folder, "stick.xml"), []byte(stickProtocol), 0o600))
	check(t, os.WriteFile(filepath.Join(r.folder, "rig.key"), []byte(rig.Run(t, "", "keygen").Stdout()), 0o600))
	r.shell(nil, `mkdir -p binaries/linux64
		cc -O2 -shared -fPIC -o binaries/linux64/Tank.so tank.c
		zip -qr Tank.fmu binaries modelDescription.xml
		ip link add switch up type bridge
		ip address add 10.77.0.254/24 dev switch`)
	t.Cleanup(func() { r.shell(nil, "ip link delete switch") })
	for i := range r.machines {
		var pid string
		r.machines[i], pid = syncrig.NewMachine(t)
		r.shell(nil, fmt.Sprintf("ip link add port%s up master switch type veth peer name eth0 netns %[1]s", pid))
		r.shell(r.machines[i], "ip address add "+hostOf(i)+"/24 dev eth0; ip link set eth0 up")
	}
	return r
}

func (r *plantRig) shell(on syncrig.Machine, script string) {
	on.Run(r.t, "sh", "-ec", `cd "$0"; `+script, r.folder)
}

// start starts every member. Rows go to files with that name, and logFlag is given each member's input log.
func (r *plantRig) start(name, logFlag string) {
	recorded := "--record /fmu/p/level --record /fmu/q/level --record /controls/stick --out-steps " + name + "-{member}.jsonl "
	joining := "--sync-wait-sec 100 --join " + hostOf(plant) + ":7946 "
	for i, flags := range [...]string{
		plant: recorded + "--fmu p=Tank.fmu --fmu q=Tank.fmu --connect /controls/stick=/fmu/q/u " +
			"--share /fmu/p/level --share /fmu/q/level",
		pilot: joining + "--clock-error-ms 250 --clock-error-ppm 100 --share /fmu/p/u --sim-clock " +
			"--sim-generic socket,out,100,127.0.0.1,6000,udp,./loop --sim-generic socket,in,100,127.0.0.1,6001,udp,./loop " +
			"-- python3 threads.py 6000 6001",
		desk: joining + recorded + "--clock-error-ms -700 --clock-error-ppm -60 --share /controls --prop /controls/stick=0 " +
			"--generic socket,in,60," + hostOf(desk) + ",5500,udp,./stick",
	} {
		line := fmt.Sprintf("run --model-hz %d --group 0.0.0.0:7946 --key-file rig.key --wait-members 3 --member-name %s "+
			"--http %s --prop /sim/time/stepped/end-wait-sec=60 %s {member}.cbor %s", modelHz, memberNames[i], httpOf(i), logFlag, flags)
		cmd := r.machines[i].Command(append([]string{rig.Binary(r.t)}, strings.Fields(line)...)...)
		cmd.Dir = r.folder
		r.members[i] = rig.StartCommand(r.t, cmd)
		r.members[i].Address("http")
	}
}

// finish waits for every member's end, for as long as rows come, and returns the rows by member.
func (r *plantRig) finish(name string) map[int][]string {
	path := func(i int) string { return filepath.Join(r.folder, name+"-"+memberNames[i]+".jsonl") }
	for size := int64(0); !r.members[plant].Exited(); {
		rig.Eventually(r.t, "more rows, or the end", func() bool {
			time.Sleep(100 * time.Millisecond)
			file, err := os.Stat(path(plant))
			check(r.t, err)
			grew := file.Size() > size
			size = file.Size()
			return grew || r.members[plant].Exited()
		})
	}
	for i, member := range r.members {
		if member.Wait() != 0 || strings.Contains(member.Stderr(), "WATCHDOG") {
			r.t.Errorf("%s has %s with status %d, or its program has missed the level", memberNames[i], name, member.Wait())
		}
	}
	return map[int][]string{plant: readRows(r.t, path(plant)), desk: readRows(r.t, path(desk))}
}

func (r *plantRig) command(member int, line string) {
	r.t.Helper()
	if p := rig.Run(r.t, "", append(strings.Fields(line), "--timeout", "100s", "--http", httpOf(member))...); p.Wait() != 0 {
		r.t.Fatalf("%s on %s: %s", line, memberNames[member], p.Stderr())
	}
}

// step returns how many steps of its run the plant has closed.
func (r *plantRig) step() int {
	for i, member := range r.members {
		if member.Exited() {
			r.t.Fatalf("%s has ended", memberNames[i])
		}
	}
	reply, err := http.Get("http://" + httpOf(plant) + "/json/sim/time/stepped/step")
	check(r.t, err)
	defer reply.Body.Close()
	var node struct{ Value int }
	check(r.t, json.NewDecoder(reply.Body).Decode(&node))
	return node.Value
}

func (r *plantRig) usage() (all []usage) {
	for i := range r.members {
		all = append(all, usageAt(r.t, httpOf(i)))
	}
	return all
}

// drop has a member lose that share of the packets to and from the others.
func (r *plantRig) drop(member, percent int) (mend func()) {
	others := fmt.Sprintf("%s-%s numgen random mod 100 <= %d drop", hostOf(plant), hostOf(desk), percent-1)
	r.shell(r.machines[member], `nft 'table ip faults {
		chain in { type filter hook input priority 0; ip saddr `+others+`; }
		chain out { type filter hook output priority 0; ip daddr `+others+`; }
	}'`)
	return func() { r.shell(r.machines[member], "nft delete table ip faults") }
}

// moveStick sends the desk a new value 50 times a second, until the test ends.
func (r *plantRig) moveStick() {
	conn, err := net.Dial("udp", hostOf(desk)+":5500")
	check(r.t, err)
	ended := r.t.Context().Done()
	go func() {
		defer conn.Close()
		for i, ticks := 0.0, time.Tick(20*time.Millisecond); ; i++ {
			select {
			case <-ended:
				return
			case <-ticks:
				fmt.Fprintln(conn, math.Sin(i/30))
			}
		}
	}()
}

type row struct {
	Run, Step int
	Exact     bool
	Level     float64 `json:"/fmu/p/level"`
	Stick     float64 `json:"/controls/stick"`
}

func parseRow(t *testing.T, text string) row {
	r := row{Exact: true} // Only a row that is not exact says so.
	check(t, json.Unmarshal([]byte(text), &r))
	return r
}
