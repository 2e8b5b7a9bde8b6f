// Command pendulum is the model of the rig in this folder. It joins a session as a stepped
// participant, by the protocol of docs/participants.md, and imports nothing of fgtime.
package main

import (
	"bufio"
	"fmt"
	"log"
	"math"
	"net"
	"os"
	"strings"
)

const (
	gravity = 9.81 // m/s²
	length  = 2.0  // m
	mass    = 1.0  // kg
	// startAngle is in radians.
	startAngle = math.Pi / 3
)

type pendulum struct{ angle, rate float64 }

// advance takes one semi-implicit Euler step, which keeps the swing from growing or fading.
func (p *pendulum) advance(dt, torque float64) {
	p.rate += (torque/(mass*length*length) - gravity/length*math.Sin(p.angle)) * dt
	p.angle += p.rate * dt
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: pendulum HOST:PORT")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	fmt.Fprintln(conn, "join 1 name=pendulum get=/pendulum/torque-nm set=/pendulum/angle-deg,/pendulum/rate-degps")

	p := pendulum{angle: startAngle}
	lines := bufio.NewScanner(conn)
	for lines.Scan() {
		switch kind, rest, _ := strings.Cut(lines.Text(), " "); kind {
		case "step":
			var step, tick, gridNS int64
			var sim, dt, torque float64
			if _, err := fmt.Sscan(rest, &step, &sim, &dt, &tick, &gridNS, &torque); err != nil {
				return fmt.Errorf("%s: %w", lines.Text(), err)
			}
			p.advance(dt, torque)
			fmt.Fprintln(conn, "done", step, degrees(p.angle), degrees(p.rate))
		case "reset":
			p = pendulum{angle: startAngle}
		case "end":
			fmt.Printf("the pendulum stands at %.6f degrees after %s steps\n", degrees(p.angle), rest)
			return nil
		case "error":
			return fmt.Errorf("the session refused: %s", rest)
		}
	}
	return lines.Err()
}

func degrees(radians float64) float64 { return radians * 180 / math.Pi }
