package scenario

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

func variables(name string) [][]string {
	return map[string][][]string{"u": {{"/h"}}, "pair": {{"/u", "/u[1]"}}, "both": {{"/fmu/a/both"}, {"/fmu/b/both"}}}[name]
}

// A tableBench is a feed whose reader is a real goroutine.
type tableBench struct {
	*feed
	t    testing.TB
	woke chan struct{}
}

func benchOf(t testing.TB, text, hz string, chunkSize int) (*tableBench, error) {
	t.Helper()
	table, err := openTable("t.csv", strings.NewReader(text), variables)
	if err != nil {
		return nil, err
	}
	var uses []*use
	for _, c := range table.columns {
		uses = append(uses, &c.use)
	}
	bindAll(t, uses...)
	rate, err := steadyclock.ParseRate(hz)
	b := &tableBench{t: t, woke: make(chan struct{}, 1)}
	b.feed = &feed{
		table: table, rate: rate, size: chunkSize, unchanged: func() error { return nil },
		spawn: func(fn func(context.Context)) { go fn(t.Context()) },
		wake: func() {
			select {
			case b.woke <- struct{}{}:
			default:
			}
		},
	}
	if err := errors.Join(err, table.verify(), b.readHead()); err != nil {
		return nil, err
	}
	b.restart()
	return b, nil
}

func (b *tableBench) await(step int64) error {
	for {
		if ready, err := b.seek(step); ready || err != nil {
			return err
		}
		<-b.woke
	}
}

func (b *tableBench) at(step int64) (values []props.Value) {
	b.t.Helper()
	if err := b.await(step); err != nil {
		b.t.Fatal(err)
	}
	for i := range b.columns {
		v, _ := b.value(i, b.rate.Seconds(step))
		values = append(values, v)
	}
	return values
}

func firstSteps(t *testing.T, text string) string {
	t.Helper()
	b, err := benchOf(t, text, "2", chunkBytes)
	if err != nil {
		return err.Error()
	}
	var rows []string
	for step := range int64(7) {
		rows = append(rows, fmt.Sprint(b.at(step)))
	}
	return strings.Join(rows, "")
}

var tables = map[string]string{
	"plain":  "time,/h,/on,/mode\n0.5,1,0,007\n1.5,2.5,1,b\n1.5,8,1,c\n2.5,1000,0,d\n",
	"FMPy":   "\"time\",\"u\",\"/on\",\"/mode\"\r\n5e-1,1.0,false,\"007\"\r\n1.5,2.5,true,\"b\"\r\n1.5,8,True,c\r\n2.5,1e3,0,d",
	"German": "\ufeffsep=;\nA time table;;;\n\nTime (s);/h;/on;/mode;\ns;m;;\n0,5;1;FALSE;007;\n;;;\n1,5;2,5;1;b\n1,5;8;1;c\n2,5;1.000;0;d\n",
	"NumPy":  "# time /h /on /mode\n# time to climb\n0.5  1 0 007\n1.5 2.5 1 b\n1.5 8 1 c\n#2 0 0 x\n2.5 1000 0 d\n",
	"pandas": "Inputs over time\n,/h,/on,/mode,time\n0,1,0,007,0.5\n1,2.5,1,b,1.5\n,/h,/on,/mode,time\n2,8,1,c,1.5\n3,1000,0,d,2.5\n",
	"tabs":   "time\t/h\t/on\t/mode\n0.5\t1\t0\t007\n1.5\t2.5\t1\tb\n1.5\t8\t1\tc\n2.5\t1000\t0\td\n",
}

func TestATableInterpolatesRealsAndHoldsTheRestHoweverItIsSaved(t *testing.T) {
	const want = "[1 0 007][1 0 007][1.75 0 007][8 1 c][504 1 c][1000 0 d][1000 0 d]"
	bools := strings.NewReplacer("true", "1", "false", "0")
	for name, text := range tables {
		if got := bools.Replace(firstSteps(t, text)); got != want {
			t.Errorf("%s gave %s", name, got)
		}
	}
}

func TestATimeThatWasSummedInFloatsIsStillOnItsStep(t *testing.T) {
	b, err := benchOf(t, "time,/on,pair\n0,0,1 2\n0.30000000000000004,1,3 9007199254740993\n", "10", chunkBytes)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(b.at(2)[0], b.at(3)); got != "0 [1 3 9007199254740993]" {
		t.Error(got)
	}
}

func TestAMistakeInATableIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "t.csv: none of its first 100 lines is a header",
		"time (ms),/h\n0,1":          "t.csv: none of its first 100 lines is a header",
		"time,/h\n":                  "t.csv:1: there are no rows",
		"time,both\n0,1":             "t.csv:1: the column \"both\" is ambiguous: write /fmu/a/both or /fmu/b/both",
		"time,speed\n0,1":            "t.csv:1: the column \"speed\" is neither",
		"time,/h\n0,1\n2,1\n1,1":     "t.csv:4: the time \"1\" is before that of line 3",
		"time,/h\n0,1\nsoon,1":       "t.csv:3: the time \"soon\" is not a number",
		"time,/h\n1800000000,1":      "t.csv:2: the time \"1800000000\" is over the limit",
		"time,/h\n0,1\n1,2,5":        "t.csv:3: it has 3 cells, where the header has 2",
		"time,/h,/n\n0,1,1\n1,2":     "t.csv:3: it has 2 cells",
		"time,/h\n0,1\n1,":           "t.csv:3: /h: \"\" is no value",
		"time,/h\n0,1\n1,NaN":        "t.csv:3: /h: \"NaN\" is no value",
		"time,/h\n0,1\n1,up":         "t.csv:3: /h: refused \"up\"",
		"time,/new\n0,1\n1,up":       "t.csv:3: /new: refused \"up\"",
		"time,/on\n0,1\n1,0.5\n2,0":  "t.csv:3: /on: refused \"0.5\"",
		"time,/on\n0,1\n1,2\n2,0":    "t.csv:3: /on: refused \"2\"",
		"time;/h\n0;1\n1;1.234":      "t.csv:3: /h: \"1.234\" is ambiguous",
		"time,pair\n0,1 2\n1,1 2 3 ": "t.csv:3: the array pair has 2 values, and the cell 3",
	} {
		if got := firstSteps(t, text); !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestAStreamedTableThatChangesIsAnError(t *testing.T) {
	b, err := benchOf(t, "time,/h\n0,0\n1,1\n2,2\n", "1", 1)
	if err != nil {
		t.Fatal(err)
	}
	b.at(3)
	changed := errors.New("changed")
	b.unchanged = func() error { return changed }
	b.restart()
	if err := b.await(3); !errors.Is(err, changed) {
		t.Errorf("the second run gave %v", err)
	}
}

// The reference works in exact fractions, and searches all the rows for each step.
func TestAStreamedTableAgreesWithExactArithmetic(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		hz := []string{"120", "100", "60000/1001", "7"}[random.IntN(4)]
		var millis, values []int64
		text := "time,/h,/mode\n"
		for i, ms := 0, random.Int64N(600)-300; i < 1+random.IntN(200); i++ {
			ms += []int64{0, 1, 10, 25, random.Int64N(300)}[random.IntN(5)]
			millis, values = append(millis, ms), append(values, random.Int64N(2001)-1000)
			text += fmt.Sprintf("%.3f,%d,%d\n", float64(ms)/1000, values[i], i)
		}
		b, err := benchOf(t, text, hz, 1+random.IntN(2000))
		if err != nil {
			t.Fatal(err)
		}
		rate, _ := new(big.Rat).SetString(hz)
		for range 3 {
			for step, end := random.Int64N(2)*random.Int64N(50), random.Int64N(300); step < end; step++ {
				wantReal, wantRow := exactly(millis, values, new(big.Rat).Quo(big.NewRat(1000*step, 1), rate))
				if got := b.at(step); math.Abs(got[0].Float()-wantReal) > 1e-8 || got[1].Int() != int64(wantRow) {
					t.Fatalf("seed %d: step %d gave %v, and not %v and row %d", seed, step, got, wantReal, wantRow)
				}
			}
			b.restart()
		}
	}
}

func exactly(millis, values []int64, now *big.Rat) (value float64, row int) {
	row = -1
	for row+1 < len(millis) && big.NewRat(millis[row+1], 1).Cmp(now) <= 0 {
		row++
	}
	if row < 0 || row == len(millis)-1 {
		return float64(values[max(row, 0)]), max(row, 0)
	}
	x := new(big.Rat).Sub(now, big.NewRat(millis[row], 1))
	x.Mul(x, big.NewRat(values[row+1]-values[row], millis[row+1]-millis[row]))
	value, _ = x.Add(x, big.NewRat(values[row], 1)).Float64()
	return value, row
}

func FuzzTable(f *testing.F) {
	for _, text := range tables {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		b, err := benchOf(t, text, "2", 200)
		if err != nil {
			return
		}
		// What was taken before the first step has a value for every step.
		for _, step := range []int64{0, 1, 2, 3, 1 << 40} {
			for _, v := range b.at(step) {
				if v.Type() == props.None {
					t.Fatalf("step %d has no value", step)
				}
			}
		}
	})
}
