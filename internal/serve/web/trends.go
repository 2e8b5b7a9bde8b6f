package web

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	// maxTrends is how many properties all dashboards together can plot.
	maxTrends = 32
	// A trend has up to maxPoints, taken every sampleEvery. That is over ten minutes.
	maxPoints   = 1 << 16
	sampleEvery = 20 * time.Millisecond
	// A trend that no page has asked for in forgetAfter is dropped.
	forgetAfter = 10 * time.Minute
)

// trends keeps the recent values of the properties that are plotted, against sim time.
type trends struct {
	env      *feature.Env
	samplers []signals.Sampler
	// wanted rings when the first trend is added.
	wanted chan struct{}

	mu     sync.Mutex
	byPath map[string]*trend
	// count numbers the points of all trends, so that a page can ask for those that are new.
	count int64
}

type trend struct {
	points  []point
	askedAt time.Time
}

type point struct {
	number, run int64
	sim, value  float64
}

// MarshalJSON writes run, sim time and value.
func (p point) MarshalJSON() ([]byte, error) {
	text := strconv.AppendInt([]byte{'['}, p.run, 10)
	text = appendValue(append(text, ','), props.Of(p.sim))
	return append(appendValue(append(text, ','), props.Of(p.value)), ']'), nil
}

func startTrends(env *feature.Env, samplers []signals.Sampler) *trends {
	t := &trends{env: env, samplers: samplers, wanted: make(chan struct{}, 1), byPath: map[string]*trend{}}
	env.Go(t.follow)
	return t
}

// follow takes samples, and sleeps while nothing is plotted.
func (t *trends) follow(ctx context.Context) {
	for {
		var next <-chan time.Time
		if t.sample(time.Now()) {
			next = time.After(sampleEvery)
		}
		select {
		case <-ctx.Done():
			return
		case <-t.wanted:
		case <-next:
		}
	}
}

// sample adds a point to each trend that has moved, and reports whether there are any trends.
func (t *trends) sample(now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for path, trend := range t.byPath {
		if now.Sub(trend.askedAt) > forgetAfter {
			delete(t.byPath, path)
		} else if p, ok := t.read(path); ok {
			t.count++
			p.number = t.count
			trend.add(p)
		}
	}
	return len(t.byPath) > 0
}

// read dates a signal by its step, and any other property by the newest frame.
func (t *trends) read(path string) (_ point, ok bool) {
	frame, ran := t.env.Frames.Newest()
	n, err := t.env.Tree.Find(path)
	if !ran || err != nil {
		return point{}, false
	}
	p, value := point{run: frame.Run, sim: float64(frame.Sim)}, n.Value()
	for _, sampler := range t.samplers {
		if s, isSignal := sampler(n); isSignal {
			p, value = point{run: s.Run, sim: frame.ModelRate.Seconds(s.Step)}, s.Value
			break
		}
	}
	number, err := signals.Fit(value, props.Double)
	p.value = number.Float()
	return p, err == nil && value.Type() != props.None
}

func (t *trend) add(p point) {
	if n := len(t.points); n > 0 && t.points[n-1].run == p.run && t.points[n-1].sim == p.sim {
		// Sim time stands still. A value that changes meanwhile has one point, its newest.
		if math.Float64bits(t.points[n-1].value) != math.Float64bits(p.value) {
			t.points[n-1] = p
		}
		return
	}
	if len(t.points) == maxPoints {
		t.points = slices.Delete(t.points, 0, maxPoints/2)
	}
	t.points = append(t.points, p)
}

// A trendsReply has the points that are new to a page. Newest is what it gives as "after" next time.
type trendsReply struct {
	Newest int64              `json:"newest"`
	Points map[string][]point `json:"points"`
}

func (t *trends) send(w http.ResponseWriter, r *http.Request) error {
	after, err := wholeNumber(r, "after", 0, 0)
	if err != nil {
		return err
	}
	news, err := t.since(after, r.URL.Query()["path"], time.Now())
	if err == nil {
		reply(w, http.StatusOK, news)
	}
	return err
}

// since also starts the trends that are not there yet.
func (t *trends) since(after int64, paths []string, now time.Time) (trendsReply, error) {
	if len(paths) > maxTrends {
		return trendsReply{}, badRequest("at most %d properties can be plotted", maxTrends)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	news := trendsReply{Newest: t.count, Points: map[string][]point{}}
	for _, path := range paths {
		if _, err := props.Resolve("/", path); err != nil {
			return news, err
		}
		trend := t.trendOf(path)
		trend.askedAt = now
		first, _ := slices.BinarySearchFunc(trend.points, after+1, func(p point, n int64) int { return int(p.number - n) })
		news.Points[path] = append([]point{}, trend.points[first:]...)
	}
	return news, nil
}

// trendOf makes room for a new trend by dropping the one that was asked for longest ago.
func (t *trends) trendOf(path string) *trend {
	if known := t.byPath[path]; known != nil {
		return known
	}
	if len(t.byPath) == maxTrends {
		stalest := ""
		for other, trend := range t.byPath {
			if stalest == "" || trend.askedAt.Before(t.byPath[stalest].askedAt) {
				stalest = other
			}
		}
		delete(t.byPath, stalest)
	}
	t.byPath[path] = &trend{}
	bell.Ring(t.wanted)
	return t.byPath[path]
}
