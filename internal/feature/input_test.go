package feature

import (
	"errors"
	"fmt"
	"net"
	"os"
	"testing"
)

func TestAFailedLookUpIsNeverBadInput(t *testing.T) {
	lookup := fmt.Errorf("an output: %w", &net.DNSError{Name: "rig.invalid", IsNotFound: true})
	if err := BadInput(lookup); errors.Is(err, ErrInput) || !errors.Is(err, lookup) {
		t.Errorf("a failed look-up became %#v", err)
	}
	if err := BadInput(os.ErrNotExist); !errors.Is(err, ErrInput) {
		t.Errorf("a missing file became %#v", err)
	}
}
