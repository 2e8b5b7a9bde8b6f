package trace

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/fgtime/fgtime/internal/base/sheet"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/timemanager"
)

func written(format record.Format, frames int64) string {
	text := format.Header()
	for n := range frames {
		text = format.Append(text, &timemanager.Frame{
			Number: n, Tick: 215782326932, Instant: 1798186057768666667,
			Host: 1798186057768666804, Late: 1127, Remainder: 127,
			Steps: 3, Dt: 0.025, Sim: 1.025, Steady: 29257.768666667, Drift: -10,
			Paused: true, Totals: timemanager.Totals{LostSteps: 7},
		}, feature.Standing{Sync: "locked", Member: "=a"})
	}
	return string(text)
}

func wanted(frames int64) (records []Record) {
	const all = 1<<numColumns - 1
	for n := range frames {
		records = append(records, Record{Sync: "locked", Member: "=a", has: all, values: [numColumns]int64{
			Frame: n, Tick: 215782326932, Grid: 1798186057768666667,
			Host: 1798186057768666804, Late: 1127, Remainder: 127,
			Steps: 3, Dt: 25e6, Sim: 1025e6, Steady: 29257768666667, Drift: -10, Paused: 1, LostSteps: 7,
		}})
	}
	return records
}

func readAll(text string) (records []Record, warnings string, err error) {
	r, _, err := Open(strings.NewReader(text))
	if err != nil {
		return nil, "", err
	}
	for {
		var rec Record
		if err := r.Next(&rec); errors.Is(err, io.EOF) {
			return records, strings.Join(r.Warnings(), "\n"), nil
		} else if err != nil {
			return nil, "", err
		}
		rec.Line = 0
		records = append(records, rec)
	}
}

func zipped(t *testing.T, text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return buf.String()
}

func eachLine(text string, change func(string) string) string {
	return regexp.MustCompile(`.+`).ReplaceAllStringFunc(text, change)
}

func TestSavedAgainReadsLikeTheOriginal(t *testing.T) {
	const frames = headRows + 3
	csv, jsonl := written(record.CSV, frames), written(record.JSONL, frames)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.ReplaceAll(csv, ",", "\t"))
	quoted := eachLine(csv, func(l string) string { return `"` + strings.ReplaceAll(l, ",", `","`) + `"` })
	for name, text := range map[string]string{
		"csv":                   csv,
		"jsonl":                 jsonl,
		"gzip":                  zipped(t, jsonl),
		"BOM and CRLF":          "\ufeff" + strings.ReplaceAll(csv, "\n", "\r\n"),
		"UTF-16 with tabs":      utf16,
		"aligned with spaces":   strings.ReplaceAll(csv, ",", "   "),
		"decimal commas":        "sep=;\n" + strings.NewReplacer(",", ";", ".", ",", "1127", "1.127").Replace(csv),
		"quoted":                quoted,
		"quoted decimal commas": strings.ReplaceAll(quoted, ".", ","),
		"each line one cell":    eachLine(csv, func(l string) string { return `"` + l + `";;` }),
		"title and blank rows":  "Frame times, one frame a tick\n,,,\n" + strings.ReplaceAll(csv, "\n", ",,\n,,,\n"),
		"tidied names":          strings.NewReplacer("late_ns", " Late (ns) ", "frame", "FRAME").Replace(csv),
		"header repeated":       strings.Replace(csv, "\n5,", "\n"+string(record.CSV.Header())+"5,", 1),
		"remarks":               strings.Replace(csv, "\n5,", "\n# a remark\n#"+strings.Split(csv, "\n")[1]+"\n5,", 1),
		"no last line end":      strings.TrimSpace(csv),
		"zeros after a crash":   csv + strings.Repeat("\x00", 4096),
		"a column of notes": strings.Replace(strings.Replace(csv, "member\n", "member,note\n", 1), "\n2,",
			`,"a, ""b"""`+"\n2,", 1),
		"json with spaces": strings.NewReplacer(":", ": ", "1127", `"1127"`, "}", `, "more": {"late_ns": 1}}`).
			Replace(jsonl),
		"a stream's gap marker": `{"missed":3}` + "\n" + jsonl,
		"reversed columns": eachLine(csv, func(l string) string {
			cells := strings.Split(l, ",")
			slices.Reverse(cells)
			return strings.Join(cells, ",")
		}),
	} {
		if got, warnings, err := readAll(text); err != nil || warnings != "" || !slices.Equal(got, wanted(frames)) {
			t.Errorf("%s: %d records, %q, %v", name, len(got), warnings, err)
		}
	}
}

func TestCutAtAnyByteGivesWholeRecordsOnly(t *testing.T) {
	for _, format := range []record.Format{record.CSV, record.JSONL} {
		text := written(format, 3)
		for end := len(written(format, 1)); end <= len(text); end++ {
			got, warnings, err := readAll(text[:end])
			for i := range got {
				got[i].Member = "=a" // Nothing shows that a name was cut.
			}
			if err != nil || !slices.Equal(got, wanted(int64(len(got)))) {
				t.Fatalf("%s cut at %d: %v, %v", format, end, got, err)
			}
			if lost := end > len(written(format, int64(len(got)))); lost != strings.Contains(warnings, "cut short") {
				t.Fatalf("%s cut at %d: %d records, %q", format, end, len(got), warnings)
			}
		}
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	csv := written(record.CSV, 3)
	longest := "0,1," + strings.Repeat("x", sheet.MaxLine-4)
	big := zipped(t, written(record.CSV, 20_000))
	for _, c := range []struct {
		text    string
		records int
		warning string
	}{
		{strings.Replace(csv, "0.025", "0,025", 1), 2, "line 2 is left out: it has 27 cells where the header has 26"},
		{strings.Replace(csv, "\n1,", "\n\"1,", 1), 2, "line 3 is left out"},
		{strings.Replace(csv, "1127", "n/a", 2), 3,
			`2 values of late_ns are left out, the first at line 2: "n/a" is not a number`},
		{strings.Replace(csv, "1127", "", 1), 3, "the late_ns of line 2 is left out: it is empty"},
		{csv + "mean,,,,1127" + strings.Repeat(",", 21) + "\n", 3,
			`line 5 is left out: its frame: "mean" is not a number`},
		{"frame,late_ns\n0,12\n1,3", 2, "line 3 has no line end: if the file was cut there, its late_ns is wrong"},
		{"frame;steady_sec\n0;29257802\n1;29257.8187\n", 2,
			`steady_sec of line 2 is left out: "29257802" is far too large`},
		{"frame;steps;dt_sec\n0;123;1025\n", 1, `dt_sec of line 2 is left out: "1025" is far too large`},
		{"frame,late_ns\n0,1.000\n1,3\n", 2, `"1.000" is ambiguous`},
		{strings.TrimPrefix(csv, string(record.CSV.Header())), 3, "there is no header"},
		{written(record.JSONL, 2) + `{"level":"info"}` + "\n", 2, "line 3 is left out"},
		{"frame,late_ns,note\n" + longest + "\n" + longest + "x\n2,1,\n", 2,
			"line 3 is left out: it is longer than the limit of 65536 bytes"},
		{big[:len(big)-4], 20_000, "the compressed data is cut short"},
	} {
		if got, warnings, err := readAll(c.text); err != nil || len(got) != c.records ||
			!strings.Contains(warnings, c.warning) {
			t.Errorf("%.60q: %d records, %q, %v; want %d, %q", c.text, len(got), warnings, err, c.records, c.warning)
		}
	}
}

func TestWhatIsNoTraceIsRefused(t *testing.T) {
	csv := written(record.CSV, 1)
	if _, _, err := readAll(strings.Repeat("title\n", sheet.MaxPreamble) + csv); err != nil {
		t.Errorf("the longest preamble: %v", err)
	}
	for text, want := range map[string]string{
		"":                             "empty",
		"a,b\n1,2\n":                   "not a trace",
		string(record.CSV.Header()):    "no frame record",
		`{"name":"x"}`:                 "no field of a frame record",
		`[{"frame":0}]`:                "a JSON array",
		"PK\x03\x04":                   "save the sheet as CSV",
		"late_ns,frame,Late_ns\n1,2,3": "line 1: two columns are named late_ns",
		strings.Repeat("title\n", sheet.MaxPreamble+1) + csv: "not a trace",
		strings.Repeat("\x00", 2*sheet.MaxLine):              "line 1: longer than the limit",
	} {
		if _, _, err := readAll(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v; want %q", text, err, want)
		}
	}
}

func TestAFailedReadIsNotTheEnd(t *testing.T) {
	broken := errors.New("input/output error")
	for _, tail := range []string{"", "3,2157", strings.Repeat("x", 2*sheet.MaxLine)} {
		_, _, err := Open(io.MultiReader(strings.NewReader(written(record.CSV, 3)+tail), iotest.ErrReader(broken)))
		if !errors.Is(err, broken) {
			t.Errorf("after %.10q: %v", tail, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(written(record.CSV, 2))
	f.Add(written(record.JSONL, 2))
	f.Add("x\n\"Frame\";late_ns;dt_sec\n1;1.000;0,5\n")
	f.Fuzz(func(t *testing.T, text string) {
		got, warnings, err := readAll(text)
		if err == nil && len(got) == 0 || strings.Contains(warnings, "\x1b") {
			t.Fatalf("%d records, %q", len(got), warnings)
		}
	})
}
