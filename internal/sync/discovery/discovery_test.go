package discovery

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/base/sharedkey"
)

func TestOnlyTheSameKeyAcceptsAnAnnouncement(t *testing.T) {
	key, other := sharedkey.Generate(), sharedkey.Generate()
	said := announcement(key, "one", 7946)
	if !isOfRig(key, said) || isOfRig(other, said) {
		t.Errorf("its own key says %v, and another %v", isOfRig(key, said), isOfRig(other, said))
	}
	moved, renamed := said, said
	moved.Port++
	renamed.Instance = "two"
	if isOfRig(key, moved) || isOfRig(key, renamed) {
		t.Error("a proof holds for another port or name")
	}
}

func TestAnAnnouncementDoesNotNameItsRig(t *testing.T) {
	key := sharedkey.Generate()
	one, two := announcement(key, "one", 7946), announcement(key, "two", 7946)
	text := fmt.Sprintf("%s", one.Text)
	if text == fmt.Sprintf("%s", two.Text) || strings.Contains(text, key.String()) ||
		strings.Contains(text, hex.EncodeToString(key.Derive("discovery")[:4])) {
		t.Errorf("two sessions say %s and %s", one.Text, two.Text)
	}
}
