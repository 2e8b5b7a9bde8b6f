package sharedkey

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var fixed = newKey(bytes.Repeat([]byte{0xab}, size))

func exported(t testing.TB, k Key) string {
	t.Helper()
	var line strings.Builder
	if err := k.Export(&line); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(line.String())
}

func readText(t *testing.T, text string) (Key, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rig.key")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	line := exported(t, fixed)
	for _, text := range []string{
		line, "\ufeff" + line + "\r\n", "# rig\n\n  " + line + " # ours\n\n", strings.ToUpper(line), `"` + line + `"`,
		"\xff\xfe" + strings.Join(strings.Split(line+"\r\n", ""), "\x00") + "\x00",
	} {
		if key, err := readText(t, text); err != nil || !bytes.Equal(key.Derive("x"), fixed.Derive("x")) {
			t.Errorf("%q: key %v, error %v", text, key, err)
		}
	}
}

func TestBadFilesNameTheCauseAndNotTheSecret(t *testing.T) {
	line := exported(t, fixed)
	for text, want := range map[string]string{
		"":                                     "no key in it",
		"\nabababab":                           "line 2: not a key",
		line[:40]:                              "cut short",
		line + "\n" + line:                     "line 2: a second key",
		strings.Replace(line, "ab", "ac", 1):   "check sum",
		strings.Replace(line, "-1-", "-2-", 1): "version",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "abab") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := Read(line); err == nil || strings.Contains(err.Error(), "abab") {
		t.Errorf("a key given as a path: %v", err)
	}
}

func TestKeyNeverPrints(t *testing.T) {
	holder := struct{ Open, hidden Key }{fixed, fixed}
	encoded, _ := json.Marshal(map[string]any{"key": fixed})
	shown := fmt.Sprintf("%v %+v %#v %x %d %s", holder, holder, holder, fixed, any(holder), encoded)
	for _, leak := range []string{"abababab", "171 171", "0xab, 0xab"} {
		if strings.Contains(shown, leak) {
			t.Errorf("the secret shows in %s", shown)
		}
	}
}

func TestPurposesAndKeysDiffer(t *testing.T) {
	seen := map[string]bool{}
	for _, sub := range [][]byte{
		fixed.secret(), fixed.Derive("a"), fixed.Derive("b"), Generate().Derive("a"), Generate().Derive("a"),
	} {
		if len(sub) != size || seen[hex.EncodeToString(sub)] {
			t.Errorf("bad or repeated sub-key %x", sub)
		}
		seen[hex.EncodeToString(sub)] = true
	}
	if (Key{}).Derive("a") != nil {
		t.Error("no key gave a sub-key")
	}
}

func TestSaveOverwritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rig.key")
	if err := fixed.Save(path); err != nil {
		t.Fatal(err)
	}
	if err := Generate().Save(path); !errors.Is(err, os.ErrExist) {
		t.Errorf("second save: %v", err)
	}
	if key, err := Read(path); err != nil || key.String() != fixed.String() {
		t.Errorf("read back %v, %v", key, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(exported(f, fixed))
	f.Fuzz(func(t *testing.T, text string) {
		key, err := parse(text)
		if err != nil {
			return
		}
		if again, err := parse(exported(t, key)); err != nil || again.String() != key.String() {
			t.Errorf("round trip gave %v, %v", again, err)
		}
	})
}
