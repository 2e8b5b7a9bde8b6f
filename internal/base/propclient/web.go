package propclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/base/usersocket"
	"github.com/fgtime/fgtime/props"
)

type web struct {
	target     Target
	http       *http.Client
	flightGear bool // by the Server header of the last reply
}

func newWeb(target Target) *web {
	transport := &http.Transport{}
	if target.Socket != "" {
		transport = usersocket.Transport(target.Socket)
	}
	// No proxy and no redirect: the token goes only where the user said.
	return &web{target: target, http: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (w *web) Close() error {
	w.http.CloseIdleConnections()
	return nil
}

func (w *web) header() http.Header {
	if w.target.Token == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + w.target.Token}}
}

// exchange returns the body of a 200 reply. Every character of a resolved path is safe in a URL.
func (w *web) exchange(ctx context.Context, method, path, query string, body []byte) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, w.target.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(limited, method, w.target.HTTP+"/json"+path+query, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if request.Header = w.header(); body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := w.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%w%s", w.target.failure(ctx, failed.Err), telnetHint(failed.Err))
	}
	defer response.Body.Close()
	w.flightGear = strings.HasPrefix(response.Header.Get("Server"), "FlightGear")
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch {
	case err != nil:
		return nil, w.target.failure(ctx, err)
	case len(reply) > maxReply:
		return nil, fmt.Errorf("%s: a reply is over the limit of %d bytes", w.target, maxReply)
	case response.StatusCode == http.StatusOK:
		return reply, nil
	case response.StatusCode == http.StatusNotFound && json.Valid(reply):
		return nil, notFound(path)
	}
	if response.StatusCode == http.StatusServiceUnavailable && w.target.Socket != "" {
		return nil, fmt.Errorf("%s is still starting, or is ending", w.target)
	}
	var said struct{ Error string }
	if json.Unmarshal(reply, &said) == nil && said.Error != "" && response.StatusCode < 500 {
		return nil, Refusal(said.Error)
	}
	return nil, fmt.Errorf("%s: the server answered %s", w.target, response.Status)
}

func telnetHint(err error) string {
	if strings.Contains(err.Error(), "malformed HTTP") {
		return "; is this the telnet port?"
	}
	return ""
}

// A jsonNode is a node as the server sends it.
type jsonNode struct {
	Path, Type string
	Value      json.RawMessage
	NChildren  int
	Children   []jsonNode
}

func (j jsonNode) node() Node {
	text := string(j.Value)
	if text == "null" {
		text = "nan"
	} else if strings.HasPrefix(text, `"`) {
		_ = json.Unmarshal(j.Value, &text) // It was parsed once already.
	}
	n := Node{Path: "/" + strings.TrimPrefix(j.Path, "/"), Branch: j.NChildren > 0}
	if j.Value != nil {
		n.Value = typed(text, j.Type)
	}
	for _, child := range j.Children {
		n.Children = append(n.Children, child.node())
	}
	return n
}

func (w *web) Get(ctx context.Context, path string, depth int) (Node, error) {
	path, err := props.Resolve("/", path)
	if err != nil {
		return Node{}, err
	}
	reply, err := w.exchange(ctx, http.MethodGet, path, "?d="+strconv.Itoa(max(depth, 1)), nil)
	if err != nil {
		return Node{}, err
	}
	var j jsonNode
	if err := json.Unmarshal(reply, &j); err != nil || j.Type == "" {
		return Node{}, fmt.Errorf("%s: the reply %.60q is not a property", w.target, reply)
	}
	if depth == 0 {
		j.Children = nil
	}
	return j.node(), nil
}

// A posted node is a write, or the way to some.
type posted struct {
	Name     string    `json:"name,omitempty"`
	Index    int       `json:"index,omitempty"`
	Value    any       `json:"value,omitempty"`
	Children []*posted `json:"children,omitempty"`
}

// Set posts to the root, which always exists and takes any paths in one request.
func (w *web) Set(ctx context.Context, writes ...props.Write) error {
	var root posted
	for _, write := range writes {
		path, err := props.Resolve("/", write.Path)
		if err != nil {
			return err
		}
		at := &root
		for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
			name, digits, _ := strings.Cut(strings.TrimSuffix(step, "]"), "[")
			index, _ := strconv.Atoi(digits) // No digits mean 0.
			child := &posted{Name: name, Index: index}
			at.Children, at = append(at.Children, child), child
		}
		at.Value = JSON(write.Value)
	}
	body, err := json.Marshal(root)
	if err == nil {
		_, err = w.exchange(ctx, http.MethodPost, "/", "", body)
	}
	return err
}

// JSON returns v for encoding/json, in full precision. NaN and infinities become text.
func JSON(v props.Value) any {
	switch text := v.String(); v.Type() {
	case props.None:
		return nil
	case props.String, props.Unspecified:
		return text
	default:
		if !json.Valid([]byte(text)) {
			return text
		}
		return json.RawMessage(text)
	}
}
