package lockstep

import "testing"

func TestEveryFormOfAddressResolves(t *testing.T) {
	for text, want := range map[string]string{
		"5029": "127.0.0.1:5029", ":5029": "0.0.0.0:5029", "127.0.0.2:": "127.0.0.2:0", "[::1]:5029": "[::1]:5029",
		"localhost:5029": "127.0.0.1:5029", "127.0.0.1:domain": "127.0.0.1:53",
	} {
		if got, err := resolve(text); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	if _, err := resolve("127.0.0.1"); err == nil ||
		err.Error() != `"127.0.0.1" is missing a port: give PORT or HOST:PORT` {
		t.Errorf("without a port: %v", err)
	}
}
