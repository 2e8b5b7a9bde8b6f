//go:build unix

package share_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// timeSteps makes steps due on every member, some at a time, and returns how long they took.
func timeSteps(b *table, steps, most int64) time.Duration {
	for _, m := range b.members {
		m.await(0, 0)
	}
	start := time.Now()
	for done := int64(0); done < steps; {
		n := min(most, steps-done)
		done += n
		for _, m := range b.members {
			m.step(n)
		}
		for _, m := range b.members {
			m.await(0, done)
		}
	}
	return time.Since(start)
}

// BenchmarkFanOut has an owner whose signals all change in every step, and 8 members that read them all.
// The nine share this machine's cores. The baseline is the owner's steps in a lone session.
func BenchmarkFanOut(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			lone := timeSteps(fanOut(b, count, 0), int64(b.N), 120)
			shared := timeSteps(fanOut(b, count, 8), int64(b.N), 120)
			b.ReportMetric(float64(shared)/float64(b.N), "ns/op")
			b.ReportMetric(float64(b.N)/120/shared.Seconds(), "x-120Hz")
			b.ReportMetric(float64(shared)/float64(lone), "x-lone")
		})
	}
}

func fanOut(t testing.TB, count, readers int) *table {
	b := newTable(t, min(readers, 1)+readers)
	paths, outputs := make([]string, count), make([]props.Value, count)
	for i := range paths {
		paths[i] = fmt.Sprintf("/a/f%d/x%d", i/100, i)
	}
	b.join([]string{"/a"}, nil, func(m *member) {
		m.add("source", 1, nil, paths, formula{next: func(g *stepper.Grant) []props.Value {
			for i := range outputs {
				outputs[i] = props.Of(float64(g.Step + 1))
			}
			return outputs
		}})
		m.onRow(func(stepper.Moment) {})
	})
	for range readers {
		b.join(nil, nil, func(m *member) {
			for _, path := range paths {
				m.signal(path)
			}
			last := m.signal(paths[count-1])
			m.onRow(func(at stepper.Moment) {
				if last.Value().Int() != at.Step {
					t.Errorf("step %d has %v", at.Step, last.Value())
				}
			})
		})
	}
	return b
}

// BenchmarkTwoMembersFlatOut has two members with a model each, which read each other's output through TLS.
// The baseline is a hub that sends two clients 16 bytes each over plain TCP, and blocks for their answers.
func BenchmarkTwoMembersFlatOut(b *testing.B) {
	pair := newTable(b, 2)
	for _, names := range [][2]string{{"/a", "/b"}, {"/b", "/a"}} {
		pair.join(names[:1], nil, func(m *member) {
			output := make([]props.Value, 1)
			m.add("model", 1, names[1:], names[:1], formula{next: func(g *stepper.Grant) []props.Value {
				output[0] = props.Of(g.Inputs[0].Float() + 1)
				return output
			}})
			m.onRow(func(stepper.Moment) {})
		})
	}
	b.ReportAllocs()
	b.ResetTimer()
	shared := timeSteps(pair, int64(b.N), 10_000)
	b.StopTimer()
	b.ReportMetric(float64(b.N)/shared.Seconds(), "steps/s")
	b.ReportMetric(float64(timeHub(b))/float64(shared), "of-hub")
}

func timeHub(b *testing.B) time.Duration {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer listener.Close()
	var echoing sync.WaitGroup
	defer echoing.Wait()
	var clients [2]net.Conn
	for i := range clients {
		far, errDial := net.Dial("tcp", listener.Addr().String())
		if clients[i], err = listener.Accept(); err != nil || errDial != nil {
			b.Fatal(err, errDial)
		}
		defer clients[i].Close()
		echoing.Go(func() {
			defer far.Close()
			_, _ = io.Copy(struct{ io.Writer }{far}, struct{ io.Reader }{far}) // The wrappers rule out a splice.
		})
	}
	start, message := time.Now(), make([]byte, 16)
	for range b.N {
		for _, conn := range clients {
			_, _ = conn.Write(message) // The read fails too.
		}
		for _, conn := range clients {
			if _, err := io.ReadFull(conn, message); err != nil {
				b.Fatal(err)
			}
		}
	}
	return time.Since(start)
}

// BenchmarkNineSessions runs the binary in real time: an owner of 1,000 signals that change at 120 Hz, and 8 members
// that record the last of them. pace is sim time over real time, and 1 if nothing has held the rig.
func BenchmarkNineSessions(b *testing.B) {
	const models, outputs, readers, steps = 4, 250, 8, 1200
	for range b.N {
		c, length := newCrew(b), fmt.Sprint(" --steps ", steps)
		owner := c.start("owner", fmt.Sprint("--share /a --participants 0 --wait-for ", models, " --wait-members ", readers+1, length))
		var records []record
		for i := range readers {
			records = append(records, newRecord(b))
			c.start(fmt.Sprint("reader", i), fmt.Sprint("--record /a/m3/x249 --out-steps ", records[i], length))
		}
		for i := range models {
			playCounters(b, owner, fmt.Sprint("m", i), outputs)
		}
		for i, m := range c.members {
			if status := m.Wait(); status != 0 {
				b.Fatalf("member %d has exit status %d", i, status)
			}
		}
		for _, r := range records {
			for step, row := range r.rows(b, 0, steps+1)[1:] {
				if !strings.HasSuffix(row, fmt.Sprintf(":%d.5}\n", step)) {
					b.Fatal(row)
				}
			}
		}
		frames := owner.Frames()
		first := frames[slices.IndexFunc(frames, func(f syncrig.Frame) bool { return f.Sim > 0 })]
		last := frames[slices.IndexFunc(frames, func(f syncrig.Frame) bool { return f.Sim >= steps/120 })]
		b.ReportMetric((last.Sim-first.Sim)/time.Duration(last.Grid-first.Grid).Seconds(), "pace")
	}
}

// playCounters joins a participant whose outputs are all the step's number and a half.
func playCounters(b *testing.B, s *syncrig.Session, name string, outputs int) {
	conn, err := net.Dial("tcp", s.Address("participants"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { conn.Close() })
	paths := make([]string, outputs)
	for i := range paths {
		paths[i] = fmt.Sprintf("/a/%s/x%d", name, i)
	}
	fmt.Fprintf(conn, "join 1 name=%s set=%s\n", name, strings.Join(paths, ","))
	go func() {
		defer conn.Close()
		for lines := bufio.NewScanner(conn); lines.Scan() && !strings.HasPrefix(lines.Text(), "end"); {
			if words := strings.Fields(lines.Text()); words[0] == "step" {
				fmt.Fprintf(conn, "done %s%s\n", words[1], strings.Repeat(" "+words[1]+".5", outputs))
			}
		}
	}()
}
