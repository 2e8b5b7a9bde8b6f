package record

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/timemanager"
)

func TestStandingIsWrittenAndANameStaysText(t *testing.T) {
	f := &timemanager.Frame{Speed: timemanager.SpeedOf(2.5), Totals: timemanager.Totals{Dropped: time.Second / 4}}
	for name, cell := range map[string]string{
		"": "", "left": "left", `a "b", c\d ü`: `a "b", c\d ü`, "=1+2": "'=1+2", "-a;b": "'-a;b",
	} {
		s := feature.Standing{Member: name, Machine: 7, Sync: "locked", ErrorBound: 40, Overruns: 3}
		var object map[string]any
		if err := json.Unmarshal(JSONL.Append(nil, f, s), &object); err != nil || object["member"] != name {
			t.Errorf("%q in JSON: %v, %v", name, object["member"], err)
		}
		rows, err := csv.NewReader(bytes.NewReader(CSV.Append(CSV.Header(), f, s))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		got := rows[1][slices.Index(rows[0], "speed"):]
		if want := []string{"2.5", "0.25", "3", "40", "7", "locked", cell}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
