package discovery

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	dns "golang.org/x/net/dns/dnsmessage"

	"github.com/fgtime/fgtime/internal/base/sharedkey"
)

const (
	service = "_fgtime._tcp.local."
	// proofKey names the proof in the TXT record, and is the format's version.
	proofKey = "proof1="

	recordLifeSec = 5
)

// An announcement is what a session says of itself on one network.
type announcement struct {
	name      string
	port      uint16
	proof     string
	addresses []netip.Addr
}

// A secret keys the proofs of one member of a roster, or of every session that has no roster.
type secret []byte

func secretOf(key sharedkey.Key, member string) secret {
	if member == "" {
		return key.Derive("discovery")
	}
	return key.Derive("discovery of " + member)
}

func announce(key secret, name string, port uint16, addresses []netip.Addr) announcement {
	return announcement{name, port, proof(key, name, port), addresses}
}

func proof(key secret, name string, port uint16) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s:%d", name, port)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func (a announcement) isOfRig(key secret) bool {
	return len(a.addresses) > 0 && hmac.Equal([]byte(a.proof), []byte(proof(key, a.name, a.port)))
}

// pack returns the announcement as the records of a DNS-SD service.
func (a announcement) pack() []byte {
	instance, host := dns.MustNewName(a.name+"."+service), dns.MustNewName(a.name+".local.")
	m := dns.Message{Header: dns.Header{Response: true, Authoritative: true}}
	add := func(name dns.Name, body dns.ResourceBody) {
		header := dns.ResourceHeader{Name: name, Class: dns.ClassINET, TTL: recordLifeSec}
		m.Answers = append(m.Answers, dns.Resource{Header: header, Body: body})
	}
	add(dns.MustNewName(service), &dns.PTRResource{PTR: instance})
	add(instance, &dns.SRVResource{Port: a.port, Target: host})
	add(instance, &dns.TXTResource{TXT: []string{proofKey + a.proof}})
	for _, address := range a.addresses {
		add(host, &dns.AResource{A: address.As4()})
	}
	packet, _ := m.Pack() // Only a bad name fails.
	return packet
}

// question returns the packet that asks every session to announce itself.
func question() []byte {
	m := dns.Message{Questions: []dns.Question{{Name: dns.MustNewName(service), Type: dns.TypePTR, Class: dns.ClassINET}}}
	packet, _ := m.Pack() // Only a bad name fails.
	return packet
}

// parse reports whether a packet asks for sessions, and returns what it announces, if anything.
// Most packets on the port are of other services, and give neither.
func parse(packet []byte) (asks bool, said announcement) {
	var m dns.Message
	if m.Unpack(packet) != nil {
		return false, said
	}
	if !m.Response {
		isOurs := func(q dns.Question) bool { return strings.EqualFold(q.Name.String(), service) }
		return slices.ContainsFunc(m.Questions, isOurs), said
	}
	records := slices.Concat(m.Answers, m.Additionals)
	var instance, host dns.Name
	for _, r := range records {
		name, ours := strings.CutSuffix(r.Header.Name.String(), "."+service)
		if srv, ok := r.Body.(*dns.SRVResource); ok && ours {
			said.name, said.port, instance, host = name, srv.Port, r.Header.Name, srv.Target
		}
	}
	for _, r := range records {
		switch body := r.Body.(type) {
		case *dns.AResource:
			if r.Header.Name == host {
				said.addresses = append(said.addresses, netip.AddrFrom4(body.A))
			}
		case *dns.TXTResource:
			for _, entry := range body.TXT {
				if value, ok := strings.CutPrefix(entry, proofKey); ok && r.Header.Name == instance {
					said.proof = value
				}
			}
		}
	}
	return false, said
}
