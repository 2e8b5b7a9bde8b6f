package group

import (
	"errors"
	"log"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/memberlist"
)

// ErrKey is in the chain of the error for a group whose key is not the joiner's.
var ErrKey = errors.New("wrong key")

const (
	refusalEvery = 10 * time.Second
	sameRelease  = "run one release of fgtime on every machine"
)

// otherVersion finds the label of a packet that memberlist has discarded.
var otherVersion = regexp.MustCompile(`fgtime/\d{1,9}`)

func (m *Member) gossipConfig() *memberlist.Config {
	c := memberlist.DefaultLANConfig()
	c.Name, c.Label, c.SecretKey = strconv.FormatUint(m.author, 16), label, m.cfg.Key.Derive("gossip")
	c.Transport, c.Delegate, c.Events = m.transport, delegate{m}, delegate{m}
	c.Logger = log.New(delegate{m}, "", 0)
	c.EnableCompression = false
	// A dead member is noticed in about 3 s. Clocks hold over meanwhile.
	c.ProbeInterval, c.ProbeTimeout, c.SuspicionMaxTimeoutMult = 500*time.Millisecond, 250*time.Millisecond, 3
	c.GossipInterval, c.PushPullInterval, c.TCPTimeout = 100*time.Millisecond, 10*time.Second, 3*time.Second
	return c
}

// keyTrouble explains a message of memberlist, which has no typed errors, if the
// two sides' keys are the cause.
func (m *Member) keyTrouble(text string) string {
	switch text = strings.ToLower(text); {
	case strings.Contains(text, "no installed keys could decrypt"):
		return "its key is not the one here (" + m.cfg.Key.String() + "); copy one key file to every machine"
	case strings.Contains(text, "encryption is not configured"):
		return "it has a key and this session has none; give both the same --key-file"
	case strings.Contains(text, "state is not encrypted"):
		return "it has no key and this session has one; give both the same --key-file"
	}
	return ""
}

// A delegate takes memberlist's calls, some of which come with its lock held.
type delegate struct{ m *Member }

// Write takes memberlist's log.
func (d delegate) Write(line []byte) (int, error) {
	m, text := d.m, strings.TrimSpace(string(line))
	m.cfg.Log.Trace().Msg(text)
	_, from, incoming := strings.Cut(text, " from=")
	if !incoming || !strings.HasPrefix(text, "[ERR]") {
		return len(line), nil
	}
	trouble := m.keyTrouble(text)
	if version := otherVersion.FindString(text); version != "" {
		trouble = "it speaks the group protocol " + version + ", and this session " + label + "; " + sameRelease
	} else if strings.Contains(text, "label") {
		m.cfg.Health.Malformed.Add(1)
	}
	if trouble == "" {
		return len(line), nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.refusedAt) > refusalEvery {
		m.refusedAt = time.Now()
		m.node.warn("refused a session at %s: %s", from, trouble)
	}
	return len(line), nil
}

func (d delegate) NodeMeta(int) []byte {
	d.m.mu.Lock()
	defer d.m.mu.Unlock()
	return encode(d.m.node.info)
}

func (d delegate) LocalState(bool) []byte          { return nil }
func (d delegate) MergeRemoteState([]byte, bool)   {}
func (d delegate) GetBroadcasts(int, int) [][]byte { return nil }

func (d delegate) NotifyMsg(packet []byte) {
	message, err := decodeMessage(packet)
	if err != nil {
		d.m.cfg.Health.Malformed.Add(1)
		return
	}
	d.m.with(func(n *node) { n.receive(message) })
}

func (d delegate) NotifyUpdate(n *memberlist.Node) { d.NotifyJoin(n) }

func (d delegate) NotifyJoin(n *memberlist.Node) {
	info, err := decodeInfo(n.Meta)
	if err != nil {
		return
	}
	d.m.mu.Lock()
	defer d.m.mu.Unlock()
	d.m.node.learn(info)
	delete(d.m.lost, info.Address)
}

func (d delegate) NotifyLeave(n *memberlist.Node) {
	id, _ := strconv.ParseUint(n.Name, 16, 64) // No member has the ID 0.
	d.m.mu.Lock()
	defer d.m.mu.Unlock()
	if info := d.m.node.peers[id]; !info.Leaving && info.Group != 0 && len(d.m.lost) < maxLost {
		d.m.lost[info.Address] = time.Now()
	}
	d.m.node.forget(id)
}
