//go:build peers && linux

package links_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestShippedDefinitionsRun(t *testing.T) {
	files, _ := filepath.Glob(rig.FlightGearData + "/Protocol/*.xml")
	args := []string{"run", "--frames", "2"}
	out := t.TempDir()
	var written []string
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".xml")
		p := rig.Run(t, "", "protocol", name)
		if p.Wait() != 0 || p.Stderr() != "" {
			t.Errorf("%s: %s", name, p.Stderr())
		}
		if strings.Contains(p.Stdout(), "output:") {
			written = append(written, filepath.Join(out, name))
			args = append(args, "--generic", "file,out,60,"+filepath.Join(out, name)+","+name)
		}
		if strings.Contains(p.Stdout(), "input:") {
			args = append(args, "--generic", "socket,in,60,,0,udp,"+name)
		}
	}
	p := rig.Run(t, "", args...)
	if inputs := strings.Count(p.Stderr(), "service=generic"); p.Wait() != 0 || len(files) != 15 || len(written) != 13 || inputs != 4 {
		t.Fatalf("status %d with %d definitions, %d outputs and %d inputs", p.Wait(), len(files), len(written), inputs)
	}
	for _, path := range written {
		if text, _ := os.ReadFile(path); len(text) == 0 {
			t.Errorf("%s is empty", path)
		}
	}
}

const binaryMode, hostOrder = "<binary_mode>true</binary_mode>", "<byte_order>host</byte_order>"

// everyType has a chunk of each type of number, on nodes under a path.
func everyType(under string) (body string) {
	for _, kind := range []string{"double", "float", "int", "fixed", "word", "byte"} {
		body += "<chunk><type>" + kind + "</type><node>" + under + kind + "</node><factor>2</factor><offset>0.5</offset></chunk>"
	}
	return body + "<chunk><type>bool</type><node>" + under + "bool</node></chunk>"
}

func TestGenericAgainstFlightGear(t *testing.T) {
	data := dataDir(t.TempDir())
	for _, name := range []string{"timestamp", "timestamp-binary"} {
		data.put(t, name, rig.Run(t, "", "protocol", name, "--xml").Stdout())
	}
	fg := rig.FlightGear(t, "--data="+string(data))
	channel := func(t *testing.T, option string) {
		fg.Do("run add-io-channel name=c config=generic," + option)
		t.Cleanup(func() { fg.Do("run remove-io-channel name=c") })
	}

	// These values put every wrapper's marks and escapes into the record.
	var settings []string
	for path, value := range map[string]string{"double": "-2.75", "float": "-14", "int": "257.3", "fixed": "-1.375", "word": "-900", "byte": "1.5", "bool": "1"} {
		fg.Do("setd /out/" + path + " " + value)
		settings = append(settings, "--prop", "double:/out/"+path+"="+value)
	}
	numbersOut := everyType("/out/")
	for name, body := range map[string]string{
		"network": binaryMode + "<binary_footer>magic,0xc0db0203</binary_footer>" + numbersOut,
		"host":    binaryMode + hostOrder + "<binary_footer>length</binary_footer>" + numbersOut,
		"kiss":    binaryMode + "<wrapper>kiss</wrapper><binary_footer>magic,0xc0db0203</binary_footer>" + numbersOut,
		"stxetx":  binaryMode + "<wrapper>stxetx</wrapper>" + numbersOut,
		"text": `<var_separator>\t|</var_separator><line_separator>\r\n</line_separator><chunk><format>HEAD\x21</format></chunk>
			<chunk><type>double</type><format>a=%+012.4lf</format><node>/out/double</node></chunk>
			<chunk><type>float</type><format>%-14g%%</format><node>/out/int</node><factor>1e-7</factor></chunk>
			<chunk><format>%#06x</format><node>/out/word</node></chunk><chunk><type>bool</type><node>/out/bool</node></chunk>`,
	} {
		t.Run("same bytes/"+name, func(t *testing.T) {
			data.define(t, name, body)
			theirs, ours := newSink(t), newSink(t)
			channel(t, "socket,out,20,127.0.0.1,"+theirs.port+",udp,"+name)
			start(t, data, append(settings, "--generic", "socket,out,20,,"+ours.port+",udp,"+name)...)
			if got, want := ours.next(t, 1)[0].Bytes, theirs.next(t, 1)[0].Bytes; !bytes.Equal(got, want) {
				t.Errorf("\n got %q\nwant %q", got, want)
			}
		})
	}

	for name, order := range map[string]binary.ByteOrder{"network": binary.BigEndian, "host": binary.NativeEndian} {
		t.Run("same values/"+name, func(t *testing.T) {
			under := "/in/" + name + "/"
			var paths []string
			for kind := range strings.FieldsSeq("double float int fixed word byte") {
				paths = append(paths, under+kind)
			}
			data.define(t, "in-"+name, binaryMode+"<byte_order>"+name+"</byte_order>"+everyType(under))
			data.define(t, "report", doubles(paths...))
			record, _ := binary.Append(nil, order, struct {
				D    float64
				F    float32
				I, X int32
				W    int16
				B, T int8
			}{-12.5, 1.25, -70000, -98304, -300, -5, 1})

			port, report := rig.FreePort(t, "udp"), newSink(t)
			channel(t, "socket,in,60,127.0.0.1,"+port+",udp,in-"+name)
			p := start(t, data, "--generic", "socket,in,60,,0,udp,in-"+name, "--generic", "socket,out,60,,"+report.port+",udp,report")
			var got, want []float64
			rig.Eventually(t, "both to take the record", func() bool {
				sendTo(t, "127.0.0.1:"+port, record)
				sendTo(t, p.Address("generic"), record)
				got, want = numbers(t, report.next(t, 1)[0].Bytes), nil
				for _, text := range fg.GetAll(paths...) {
					v, _ := strconv.ParseFloat(text, 64) // It is empty at first.
					want = append(want, v)
				}
				return got[0] != 0 && want[0] != 0
			})
			if !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}

	for _, c := range [][2]string{{"udp", "timestamp"}, {"udp", "timestamp-binary"}, {"tcp", "timestamp"}} {
		t.Run("it reads our stamps/"+c[0]+"/"+c[1], func(t *testing.T) {
			option := ",60,127.0.0.1," + rig.FreePort(t, c[0]) + "," + c[0] + "," + c[1]
			start(t, data, "--generic", "socket,out"+option)
			fg.Do("setd /stamp/sim-sec 0")
			channel(t, "socket,in"+option)
			rig.Eventually(t, "a stamp of about FlightGear's own time", func() bool {
				v := numbers(t, []byte(strings.Join(fg.GetAll("/stamp/sim-sec", "/sim/time/steady-clock-sec"), ",")))
				return v[0] > 0.5 && math.Abs(math.Remainder(fg.Float("/stamp/grid-sec")-v[1], 86400)) < 2 && math.Abs(fg.Float("/stamp/dt-sec")-1.0/60) < 1e-9
			})
		})
	}

	for _, network := range []string{"udp", "tcp"} {
		t.Run("we read its clock/"+network, func(t *testing.T) {
			data.put(t, "clock", "<?xml version=\"1.0\"?><PropertyList><generic><output>"+doubles("/sim/time/steady-clock-sec")+"</output><input>"+doubles("/fg")+"</input></generic></PropertyList>")
			data.define(t, "report", doubles("/fg", "/sim/time/steady-clock-sec"))
			report := newSink(t)
			p := start(t, data, "--generic", "socket,in,60,,0,"+network+",clock", "--generic", "socket,out,60,,"+report.port+",udp,report")
			channel(t, "socket,out,60,"+strings.Replace(p.Address("generic"), ":", ",", 1)+","+network+",clock")
			rig.Eventually(t, "a clock near ours", func() bool {
				v := numbers(t, report.next(t, 1)[0].Bytes)
				return v[0] != 0 && math.Abs(math.Remainder(v[0]-v[1], 86400)) < 0.1
			})
		})
	}
}

func sendTo(t *testing.T, addr string, datagram []byte) {
	t.Helper()
	conn, err := net.Dial("udp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Write(datagram); err != nil {
		t.Fatal(err)
	}
}
