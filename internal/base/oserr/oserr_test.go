package oserr

import (
	"net"
	"os"
	"path/filepath"
	"testing"
)

func TestAPipeWithoutAReaderIsBroken(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	r.Close()
	_, err = w.Write([]byte("x"))
	if !BrokenPipe(err) {
		t.Errorf("without a reader: %v", err)
	}
	w.Close()
	_, err = w.Write([]byte("x"))
	if BrokenPipe(err) {
		t.Errorf("closed at our own end: %v", err)
	}
}

func TestABusyPortIsTransientAndAMissingFileIsNot(t *testing.T) {
	first, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	if _, err := net.ListenPacket("udp", first.LocalAddr().String()); !Transient(err) {
		t.Errorf("a busy port: %v", err)
	}
	if _, err := os.ReadFile(filepath.Join(t.TempDir(), "missing")); Transient(err) {
		t.Errorf("a missing file: %v", err)
	}
}
