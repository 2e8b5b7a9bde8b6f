package timemanager_test

import (
	"encoding/json"
	"testing"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

func TestRatesAndModesHaveATextForm(t *testing.T) {
	type settings struct {
		Rate steadyclock.Rate
		Wait throttle.Mode
	}
	for in, want := range map[string]string{
		`{"Rate":"60000/1001","Wait":"Eco"}`: `{"Rate":"60000/1001","Wait":"eco"}`,
		`{"Rate":59.94,"Wait":null}`:         `{"Rate":"59.94","Wait":"balanced"}`,
		`{"Rate":{},"Wait":2}`:               `{"Rate":"0","Wait":"spin"}`,
		`{"Rate":"-3"}`:                      `"-3": a rate must be from 0 to 100000 Hz`,
		`{"Wait":"3"}`:                       `"3" is not a wait mode: use eco, balanced or spin`,
	} {
		var s settings
		err := json.Unmarshal([]byte(in), &s)
		got, _ := json.Marshal(s)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s gives %s, want %s", in, got, want)
		}
	}
}
