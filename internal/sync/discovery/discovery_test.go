package discovery

import (
	"bytes"
	"encoding/hex"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/base/sharedkey"
)

func addresses(list string) (all []netip.Addr) {
	for text := range strings.FieldsSeq(list) {
		all = append(all, netip.MustParseAddr(text))
	}
	return all
}

var here = addresses("10.0.0.1 192.168.1.1")

func TestOnlyTheSameKeyAcceptsAnAnnouncement(t *testing.T) {
	key, other := secretOf(sharedkey.Generate(), ""), secretOf(sharedkey.Generate(), "")
	said := announce(key, "one", 7946, here)
	if !said.isOfRig(key) || said.isOfRig(other) {
		t.Errorf("its own key says %v, and another %v", said.isOfRig(key), said.isOfRig(other))
	}
	moved, renamed, nowhere := said, said, said
	moved.port++
	renamed.name = "two"
	nowhere.addresses = nil
	if moved.isOfRig(key) || renamed.isOfRig(key) || nowhere.isOfRig(key) {
		t.Error("a proof holds for another port or name, or without an address")
	}
}

func TestAnAnnouncementDoesNotNameItsRig(t *testing.T) {
	key := sharedkey.Generate()
	one, two := announce(secretOf(key, ""), "one", 7946, here), announce(secretOf(key, ""), "two", 7946, here)
	if one.proof == two.proof || bytes.Contains(one.pack(), []byte(key.String())) ||
		strings.Contains(one.proof, hex.EncodeToString(key.Derive("discovery")[:4])) {
		t.Errorf("two sessions say %s and %s", one.proof, two.proof)
	}
}

func TestPacketsReadAsTheyWereWritten(t *testing.T) {
	want := announce(secretOf(sharedkey.Generate(), ""), "one", 7946, here)
	if asks, said := parse(want.pack()); asks || !reflect.DeepEqual(said, want) {
		t.Errorf("an announcement reads as %v, %+v", asks, said)
	}
	if asks, said := parse(question()); !asks || said.name != "" {
		t.Errorf("a question reads as %v, %+v", asks, said)
	}
	for _, packet := range [][]byte{want.pack(), question()} {
		if asks, said := parse(bytes.ReplaceAll(packet, []byte("_fgtime"), []byte("_camera"))); asks || said.name != "" {
			t.Errorf("another service's packet reads as %v, %+v", asks, said)
		}
	}
}

func TestTheAddressOnASharedSubnetIsChosen(t *testing.T) {
	own := networks{{prefixes: []netip.Prefix{
		netip.MustParsePrefix("169.254.3.3/16"), netip.MustParsePrefix("192.168.1.1/24"), netip.MustParsePrefix("10.0.0.1/24"),
	}}}
	for offered, want := range map[string]string{
		"172.16.0.2 10.0.0.2":    "10.0.0.2",
		"169.254.7.7 10.0.0.2":   "10.0.0.2",
		"172.16.0.2 169.254.7.7": "169.254.7.7",
		"192.168.1.1 10.0.0.2":   "10.0.0.2",
		"192.168.1.2 10.0.0.2":   "192.168.1.2",
		"172.16.0.2 172.17.0.2":  "172.16.0.2",
		"192.168.1.1 10.0.0.1":   "192.168.1.1",
	} {
		if got := own.nearest(addresses(offered)); got.String() != want {
			t.Errorf("of %s it chose %v, want %s", offered, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(question())
	f.Add(announce(secretOf(sharedkey.Generate(), ""), "one", 7946, here).pack())
	key := secretOf(sharedkey.Generate(), "")
	f.Fuzz(func(t *testing.T, packet []byte) {
		if _, said := parse(packet); said.isOfRig(key) {
			t.Errorf("%+v passes without the key", said)
		}
	})
}

func TestARosterFindsOnlyItsOwnMembers(t *testing.T) {
	key := sharedkey.Generate()
	left := Config{Key: key, Member: "left", Roster: []string{"left", "model"}}
	for want, others := range map[bool][]Config{
		true:  {{Key: key, Member: "model", Roster: []string{"left", "model", "right"}}},
		false: {{Key: key, Member: "tower", Roster: []string{"tower", "radar"}}, {Key: key, Member: "model"}},
	} {
		for _, other := range others {
			said := announce(other.ownSecret(), "one", 7946, here)
			if slices.ContainsFunc(left.wantedSecrets(), said.isOfRig) != want {
				t.Errorf("%s of %v: found is not %v", other.Member, other.Roster, want)
			}
		}
	}
}
