/* fgtime.h: read an fgtime session's clock from its clock page.
 *
 * One header for C99 and C++, on Linux, macOS and Windows, with nothing to link. See docs/clock-page.md.
 *
 *     fgtime_clock *clock = fgtime_open(NULL);
 *     fgtime_time t;
 *     while (fgtime_wait_frame(clock, &t) == FGTIME_OK)
 *         draw(t.sim_ns);
 *     fgtime_close(clock);
 *
 * One thread at a time may use a clock, so open one for each thread. Names that end in _ are private.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef FGTIME_H
#define FGTIME_H

#if defined(__linux__) && defined(__STRICT_ANSI__) && !defined(_POSIX_C_SOURCE) && !defined(_GNU_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
/* Without this, windows.h would bring in the old winsock.h, which clashes with fgtime_participant.h. */
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>
#else
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#endif

/* Results. fgtime_strerror puts them in words. */
enum {
	FGTIME_OK = 0,
	FGTIME_ERR_NO_PAGE = 1,  /* the clock is NULL, because fgtime_open failed */
	FGTIME_ERR_BAD_PAGE = 2, /* the page is damaged */
	FGTIME_ERR_STARTING = 3, /* the session has yet to run its first frame */
	FGTIME_ERR_ENDED = 4,    /* the session has ended; the time is still filled in */
	FGTIME_ERR_STALE = 5,    /* the session has died or hangs; the time is still filled in */
	FGTIME_ERR_RATE = 6      /* fgtime_set_rate was given an impossible rate */
};

/* Sync states, as in /sim/time/sync/state. */
enum {
	FGTIME_SYNC_FREE,
	FGTIME_SYNC_ACQUIRING,
	FGTIME_SYNC_LOCKED,
	FGTIME_SYNC_SLEWING,
	FGTIME_SYNC_TOO_FAR,
	FGTIME_SYNC_HOLDOVER
};

typedef struct fgtime_time {
	int64_t steady_ns; /* the rig's time, since the Unix epoch */
	int64_t tick;      /* the latest tick passed, */
	int64_t tick_ns;   /* and its steady time */
	int64_t sim_ns;    /* sim time at that tick */
	int64_t date_ns;   /* the simulated date then, since the Unix epoch */
	int64_t run;       /* counts the resets of sim time */
	double speed;      /* the speed-up */
	int paused;
	int sync;
	int64_t bound_ns; /* steady_ns is this close to its source; 0 if free, INT64_MAX while acquiring */
	int64_t resyncs;  /* changes when steady time has jumped, or the session has restarted */
	double model_hz;
	int64_t stride; /* ticks from one of this reader's frames to the next */
} fgtime_time;

typedef struct fgtime_clock fgtime_clock;

/* Opens the page at path, or at $FGTIME_PAGE if path is NULL. On failure it returns NULL and sets errno:
 * EINVAL for a file that is no page, ENOTSUP for another version, and ENOENT if there is no file or no path. */
static inline fgtime_clock *fgtime_open(const char *path);
static inline void fgtime_close(fgtime_clock *clock);

/* Gives the time now, and never blocks. After an error, later calls succeed again once a session writes the page. */
static inline int fgtime_now(fgtime_clock *clock, fgtime_time *time);

/* Waits for the next frame's tick, and gives the time then. If that tick passed since the last call, it returns at
 * once. It never returns early, and goes on waiting after a signal's handler. */
static inline int fgtime_wait_frame(fgtime_clock *clock, fgtime_time *time);

/* Gives this reader a frame rate of its own, snapped to the grid as --throttle-hz is. 0 takes the session's. */
static inline int fgtime_set_rate(fgtime_clock *clock, double hz);

static inline const char *fgtime_strerror(int result);

/* ---- The page's layout ---- */

#define FGTIME_BILLION_ INT64_C(1000000000)

enum {
	FGTIME_PAGE_SIZE_ = 4096,
	FGTIME_SEQUENCE_AT_ = 16,
	FGTIME_SLOTS_AT_ = 128,
	FGTIME_SLOT_SIZE_ = 1984,
	FGTIME_MAX_SEGMENTS_ = 8,
	FGTIME_ON_RAW_CLOCK_ = 2
};

typedef struct {
	int64_t clock, host, steady, slew_for, slew_rate, rate, monotonic_zero;
} fgtime_course_;

typedef struct {
	int64_t from, run, steps, billionths, speed, paused, limit, pauses_at_limit, epoch;
} fgtime_segment_;

typedef struct {
	fgtime_course_ course;
	int64_t valid_until, ended, resyncs, sync, bound, bound_growth, num, den, offset, stride, count;
	fgtime_segment_ segments[FGTIME_MAX_SEGMENTS_];
} fgtime_snapshot_;

struct fgtime_clock {
	char *path;
	const unsigned char *page;
	int64_t reopened; /* the host time of the last try */
	int launched;     /* whether the preloaded library has replaced CLOCK_MONOTONIC */

	uint32_t sequence; /* of snapshot; 0 if there is none */
	fgtime_snapshot_ snapshot;
	fgtime_time time;     /* the last reading */
	int64_t next_tick_ns; /* until then, only steady_ns and bound_ns change */

	double hz;
	int framed;
	fgtime_time frame; /* the last result of fgtime_wait_frame */
	int64_t extra_spin;
#ifdef _WIN32
	HANDLE timer;
#endif
};

/* ---- The operating system ---- */

#ifdef _WIN32

/* Windows wakes a thread about half a millisecond late. */
enum { FGTIME_SPIN_NS_ = 1200000, FGTIME_NAP_NS_ = 20000000 };

static inline int64_t fgtime_host_ns_(const fgtime_clock *clock)
{
	LARGE_INTEGER count, hz;
	(void)clock;
	QueryPerformanceFrequency(&hz);
	QueryPerformanceCounter(&count);
	return count.QuadPart / hz.QuadPart * FGTIME_BILLION_ +
	       count.QuadPart % hz.QuadPart * FGTIME_BILLION_ / hz.QuadPart;
}

static inline void fgtime_sleep_(fgtime_clock *clock, int64_t ns)
{
	const DWORD high_resolution = 2;
	LARGE_INTEGER due;
	due.QuadPart = -(ns / 100);
	if (!clock->timer)
		clock->timer = CreateWaitableTimerExW(NULL, NULL, high_resolution, TIMER_ALL_ACCESS);
	if (clock->timer && SetWaitableTimer(clock->timer, &due, 0, NULL, NULL, FALSE))
		WaitForSingleObject(clock->timer, INFINITE);
	else
		Sleep((DWORD)(ns / 1000000));
}

/* Maps a file of a page's size, or returns NULL and sets errno. */
static inline const unsigned char *fgtime_map_file_(const char *path)
{
	const DWORD share = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
	HANDLE mapping = NULL, file = CreateFileA(path, GENERIC_READ, share, NULL, OPEN_EXISTING, 0, NULL);
	LARGE_INTEGER size;
	void *view = NULL;
	if (file == INVALID_HANDLE_VALUE) {
		errno = GetLastError() == ERROR_ACCESS_DENIED ? EACCES : ENOENT;
		return NULL;
	}
	if (GetFileSizeEx(file, &size) && size.QuadPart >= FGTIME_PAGE_SIZE_)
		mapping = CreateFileMappingA(file, NULL, PAGE_READONLY, 0, 0, NULL);
	if (mapping) {
		view = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, FGTIME_PAGE_SIZE_);
		CloseHandle(mapping);
	}
	CloseHandle(file);
	if (!view)
		errno = EINVAL;
	return (const unsigned char *)view;
}

static inline void fgtime_unmap_(const unsigned char *page)
{
	UnmapViewOfFile(page);
}

#else

/* Short naps keep the core awake, which makes the last wake-up punctual enough for a short spin. */
enum { FGTIME_SPIN_NS_ = 150000, FGTIME_NAP_NS_ = 130000 };

/* A strict -std=c99 hides these two if another header came first. */
#if defined(__linux__) && !defined(CLOCK_MONOTONIC)
int clock_gettime(int, struct timespec *);
int nanosleep(const struct timespec *, struct timespec *);
#endif

/* Linux's clocks. The last is the preloaded library's name for the host's own CLOCK_MONOTONIC. */
enum { FGTIME_MONOTONIC_ = 1, FGTIME_MONOTONIC_RAW_ = 4, FGTIME_HOST_MONOTONIC_ = 0x46470001 };

static inline int64_t fgtime_host_ns_(const fgtime_clock *clock)
{
	struct timespec now;
#ifdef __APPLE__
	const int uptime_raw = 8; /* _POSIX_C_SOURCE hides the name CLOCK_UPTIME_RAW. */
	(void)clock;
	clock_gettime((clockid_t)uptime_raw, &now);
#else
	if (clock->snapshot.course.clock == FGTIME_ON_RAW_CLOCK_)
		clock_gettime(FGTIME_MONOTONIC_RAW_, &now);
	else
		clock_gettime(clock->launched ? FGTIME_HOST_MONOTONIC_ : FGTIME_MONOTONIC_, &now);
#endif
	return now.tv_sec * FGTIME_BILLION_ + now.tv_nsec;
}

static inline void fgtime_sleep_(fgtime_clock *clock, int64_t ns)
{
	struct timespec length;
	(void)clock;
	length.tv_sec = 0;
	length.tv_nsec = (long)ns;
	nanosleep(&length, NULL);
}

/* Maps a file of a page's size, or returns NULL and sets errno. */
static inline const unsigned char *fgtime_map_file_(const char *path)
{
	struct stat info;
	void *view = MAP_FAILED;
	int file = open(path, O_RDONLY | O_NONBLOCK);
	if (file < 0)
		return NULL;
	if (fstat(file, &info) == 0 && S_ISREG(info.st_mode) && info.st_size >= FGTIME_PAGE_SIZE_)
		view = mmap(NULL, FGTIME_PAGE_SIZE_, PROT_READ, MAP_SHARED, file, 0);
	close(file);
	if (view != MAP_FAILED)
		return (const unsigned char *)view;
	errno = EINVAL;
	return NULL;
}

static inline void fgtime_unmap_(const unsigned char *page)
{
	munmap((void *)(uintptr_t)page, FGTIME_PAGE_SIZE_);
}

#endif

/* ---- Reading the page ---- */

#ifdef __GNUC__
#define FGTIME_FENCE_() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#else
#define FGTIME_FENCE_() MemoryBarrier()
#endif

static inline const unsigned char *fgtime_map_(const char *path)
{
	const unsigned char *page = fgtime_map_file_(path);
	int is_page;
	if (!page)
		return NULL;
	is_page = memcmp(page, "FGTIMEPG", 8) == 0;
	if (is_page && memcmp(page + 8, "\1\0\0\0", 4) == 0)
		return page;
	fgtime_unmap_(page);
	errno = is_page ? ENOTSUP : EINVAL;
	return NULL;
}

static inline uint32_t fgtime_sequence_(const unsigned char *page)
{
	uint32_t sequence;
	FGTIME_FENCE_();
	sequence = *(const volatile uint32_t *)(const void *)(page + FGTIME_SEQUENCE_AT_);
	FGTIME_FENCE_();
	return sequence;
}

/* Copies the start of the current snapshot and returns its sequence number. The writer fills the other slot, and
 * counts up before it comes back to this one, so an unchanged number means that the copy is whole. */
static inline uint32_t fgtime_copy_(const unsigned char *page, void *into, size_t size)
{
	for (;;) {
		uint32_t sequence = fgtime_sequence_(page);
		memcpy(into, page + FGTIME_SLOTS_AT_ + sequence % 2 * FGTIME_SLOT_SIZE_ + 8, size);
		if (fgtime_sequence_(page) == sequence)
			return sequence;
	}
}

static inline int fgtime_within_(int64_t value, int64_t least, int64_t most)
{
	return value >= least && value <= most;
}

/* Refuses a snapshot that would divide by zero or index outside its segments. */
static inline int fgtime_usable_(const fgtime_snapshot_ *s)
{
	return fgtime_within_(s->num, 1, FGTIME_BILLION_) && fgtime_within_(s->den, 1, 100000) && s->stride >= 1 &&
	       fgtime_within_(s->count, 1, FGTIME_MAX_SEGMENTS_);
}

/* ---- Arithmetic: each product is split so that it fits in 64 bits ---- */

static inline int64_t fgtime_min_(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t fgtime_max_(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

/* Returns ns * per_second / 1e9, rounded down. Neither may be negative. */
static inline int64_t fgtime_scale_(int64_t ns, int64_t per_second)
{
	const uint64_t billion = FGTIME_BILLION_, n = (uint64_t)ns, rate = (uint64_t)per_second;
	return (int64_t)(n < billion ? n * rate / billion : n / billion * rate + n % billion * rate / billion);
}

static inline int64_t fgtime_steady_at_(const fgtime_course_ *c, int64_t host)
{
	int64_t passed = host - c->host;
	int64_t slewing = fgtime_min_(passed, c->slew_for);
	if (passed < 0)
		return c->steady + passed;
	return c->steady + fgtime_scale_(slewing, c->slew_rate) + fgtime_scale_(passed - slewing, c->rate);
}

static inline int64_t fgtime_bound_at_(const fgtime_snapshot_ *s, int64_t host)
{
	if (s->bound == INT64_MAX)
		return INT64_MAX;
	return s->bound + fgtime_scale_(fgtime_max_(0, host - s->course.host), s->bound_growth);
}

static inline int64_t fgtime_tick_at_(const fgtime_snapshot_ *s, int64_t steady)
{
	return fgtime_scale_(steady - s->offset, s->num) / s->den;
}

static inline int64_t fgtime_instant_(const fgtime_snapshot_ *s, int64_t tick)
{
	int64_t whole = tick * s->den;
	return whole / s->num * FGTIME_BILLION_ + (whole % s->num * FGTIME_BILLION_ + s->num - 1) / s->num + s->offset;
}

/* Returns the stride whose frame rate is nearest to hz: a divisor of a whole model rate, or any whole number for
 * a fractional one. A tie takes the larger stride. */
static inline int64_t fgtime_stride_(const fgtime_snapshot_ *s, double hz)
{
	double ideal;
	int64_t below, above;
	if (hz <= 0)
		return s->stride;
	ideal = (double)s->num / ((double)s->den * hz);
	below = fgtime_max_(1, (int64_t)ideal);
	above = below + 1;
	if (s->den == 1) {
		if (below >= s->num)
			return s->num;
		while (s->num % below != 0)
			below--;
		while (s->num % above != 0)
			above++;
	}
	return ideal * (2 + 1e-12) < (double)(below + above) ? below : above;
}

/* Fills in all that depends on the tick alone. */
static inline void fgtime_at_tick_(const fgtime_snapshot_ *s, int64_t tick, fgtime_time *t)
{
	const fgtime_segment_ *g = &s->segments[s->count - 1];
	int64_t steps, billionths, whole;
	while (g > s->segments && g->from > tick)
		g--;
	steps = g->steps;
	billionths = g->billionths;
	t->paused = g->paused != 0;
	if (!t->paused && steps < g->limit) {
		int64_t ticks = fgtime_max_(0, tick - g->from), fraction = g->speed % FGTIME_BILLION_;
		billionths += ticks % FGTIME_BILLION_ * fraction;
		steps += g->speed / FGTIME_BILLION_ * ticks + ticks / FGTIME_BILLION_ * fraction;
		steps += billionths / FGTIME_BILLION_;
		billionths = steps < g->limit ? billionths % FGTIME_BILLION_ : 0;
		steps = fgtime_min_(steps, g->limit);
	}
	if (steps >= g->limit && g->pauses_at_limit)
		t->paused = 1;
	whole = steps * s->den;
	t->sim_ns = whole / s->num * FGTIME_BILLION_ +
	            (whole % s->num * FGTIME_BILLION_ + billionths * s->den + s->num / 2) / s->num;
	t->date_ns = g->epoch + t->sim_ns;
	t->run = g->run;
	t->speed = (double)g->speed / 1e9;
	t->tick = tick;
	t->tick_ns = fgtime_instant_(s, tick);
	t->sync = (int)s->sync;
	t->resyncs = s->resyncs;
	t->model_hz = (double)s->num / (double)s->den;
}

/* ---- The clock ---- */

static inline fgtime_clock *fgtime_open(const char *path)
{
	fgtime_clock *clock;
	const unsigned char *page;
	if (!path)
		path = getenv("FGTIME_PAGE");
	if (!path) {
		errno = ENOENT;
		return NULL;
	}
	page = fgtime_map_(path);
	if (!page)
		return NULL;
	clock = (fgtime_clock *)calloc(1, sizeof *clock + strlen(path) + 1);
	if (!clock) {
		fgtime_unmap_(page);
		errno = ENOMEM;
		return NULL;
	}
	clock->path = (char *)memcpy(clock + 1, path, strlen(path));
	clock->page = page;
#ifdef __linux__
	{
		struct timespec now;
		clock->launched = clock_gettime(FGTIME_HOST_MONOTONIC_, &now) == 0;
	}
#endif
	return clock;
}

static inline void fgtime_close(fgtime_clock *clock)
{
	if (!clock)
		return;
#ifdef _WIN32
	if (clock->timer)
		CloseHandle(clock->timer);
#endif
	fgtime_unmap_(clock->page);
	free(clock);
}

/* Brings the last reading up to a new tick. A snapshot can be replaced a moment after it has ceased to hold, so
 * sim time waits for the session where it would otherwise go back. */
static inline void fgtime_enter_tick_(fgtime_clock *clock)
{
	const fgtime_snapshot_ *s = &clock->snapshot;
	fgtime_time *t = &clock->time;
	int64_t run = t->run, sim_ns = t->sim_ns;
	int continues = t->resyncs == s->resyncs;
	fgtime_at_tick_(s, fgtime_tick_at_(s, t->steady_ns), t);
	if (continues && t->run == run && t->sim_ns < sim_ns) {
		t->date_ns += sim_ns - t->sim_ns;
		t->sim_ns = sim_ns;
	}
	t->stride = fgtime_stride_(s, clock->hz);
	clock->next_tick_ns = fgtime_instant_(s, t->tick + 1);
}

static inline int fgtime_load_(fgtime_clock *clock)
{
	uint32_t sequence = fgtime_copy_(clock->page, &clock->snapshot, sizeof clock->snapshot);
	clock->sequence = 0;
	clock->next_tick_ns = INT64_MIN;
	if (sequence == 0)
		return FGTIME_ERR_STARTING;
	if (!fgtime_usable_(&clock->snapshot))
		return FGTIME_ERR_BAD_PAGE;
	clock->sequence = sequence;
	return FGTIME_OK;
}

/* Updates clock->time. */
static inline int fgtime_read_(fgtime_clock *clock)
{
	const fgtime_snapshot_ *s = &clock->snapshot;
	fgtime_time *t = &clock->time;
	int64_t steady, host = fgtime_host_ns_(clock);
	/* The host clock is read first, so the snapshot is known to be no older than the reading. */
	while (clock->sequence == 0 || fgtime_sequence_(clock->page) != clock->sequence) {
		int result = fgtime_load_(clock);
		if (result != FGTIME_OK)
			return result;
		host = fgtime_host_ns_(clock);
	}
	steady = fgtime_steady_at_(&s->course, host);
	/* After the clock was steered, a new snapshot can start a little behind the old one. */
	if (steady > t->steady_ns || t->resyncs != s->resyncs)
		t->steady_ns = steady;
	if (t->steady_ns >= clock->next_tick_ns)
		fgtime_enter_tick_(clock);
	t->bound_ns = fgtime_bound_at_(s, host);
	if (s->ended)
		return FGTIME_ERR_ENDED;
	/* An anchor in the future comes from before the machine's last boot. */
	return fgtime_within_(host, s->course.host - 1000000, s->valid_until) ? FGTIME_OK : FGTIME_ERR_STALE;
}

/* Maps the path again, up to ten times a second, in case a new session has made a new file there. */
static inline int fgtime_reopen_(fgtime_clock *clock)
{
	const unsigned char *page;
	int64_t host = fgtime_host_ns_(clock);
	if (fgtime_within_(host - clock->reopened, 0, FGTIME_BILLION_ / 10))
		return 0;
	clock->reopened = host;
	page = fgtime_map_(clock->path);
	if (!page)
		return 0;
	if (memcmp(page, clock->page, FGTIME_PAGE_SIZE_) == 0) {
		fgtime_unmap_(page);
		return 0;
	}
	fgtime_unmap_(clock->page);
	clock->page = page;
	clock->sequence = 0;
	return 1;
}

static inline int fgtime_now(fgtime_clock *clock, fgtime_time *time)
{
	int result;
	if (!clock) {
		memset(time, 0, sizeof *time);
		return FGTIME_ERR_NO_PAGE;
	}
	do
		result = fgtime_read_(clock);
	while (result != FGTIME_OK && fgtime_reopen_(clock));
	*time = clock->time;
	return result;
}

static inline int fgtime_set_rate(fgtime_clock *clock, double hz)
{
	if (!clock)
		return FGTIME_ERR_NO_PAGE;
	if (hz < 0 || (hz > 0 && hz < 1e-5) || !(hz <= 1e5))
		return FGTIME_ERR_RATE;
	clock->hz = hz;
	clock->next_tick_ns = INT64_MIN;
	return FGTIME_OK;
}

/* Returns how long to spin before a frame: the usual time, and up to an eighth of the period if extra asks for it. */
static inline int64_t fgtime_spin_(int64_t period, int64_t extra)
{
	return fgtime_min_(FGTIME_SPIN_NS_ + extra, period / 8);
}

/* Sleeps for part of the time that is left until a frame, unless it is time to spin. It reports whether it slept. */
static inline int fgtime_nap_(fgtime_clock *clock, int64_t left, int64_t spin)
{
	const int64_t naps_from = 8000000, longest = 20000000;
	if (left <= spin)
		return 0;
	if (left > naps_from + FGTIME_NAP_NS_)
		fgtime_sleep_(clock, fgtime_min_(left - naps_from, longest));
	else
		fgtime_sleep_(clock, fgtime_min_(left - spin, FGTIME_NAP_NS_));
	return 1;
}

/* Lengthens the spin after a nap that ran past the frame. It settles where one wait in ten does. */
static inline void fgtime_learn_(fgtime_clock *clock, int overslept)
{
	const int64_t up = 45000, down = 5000, most = 1000000;
	clock->extra_spin = fgtime_max_(0, fgtime_min_(clock->extra_spin + (overslept ? up : -down), most));
}

static inline int fgtime_wait_frame(fgtime_clock *clock, fgtime_time *time)
{
	int slept = 0;
	for (;;) {
		int64_t due, period;
		int result = fgtime_now(clock, time);
		if (result != FGTIME_OK) {
			if (clock)
				clock->framed = 0;
			return result;
		}
		/* Frames count afresh at the first call, and when ticks have been numbered anew. */
		if (!clock->framed || time->resyncs != clock->frame.resyncs ||
		    memcmp(&time->model_hz, &clock->frame.model_hz, sizeof time->model_hz) != 0) {
			clock->frame = *time;
			clock->framed = 1;
		}
		due = (clock->frame.tick / time->stride + 1) * time->stride;
		if (time->tick >= due) {
			clock->frame = *time;
			fgtime_learn_(clock, slept);
			return FGTIME_OK;
		}
		period = (int64_t)((double)time->stride * 1e9 / time->model_hz);
		slept = fgtime_nap_(clock, fgtime_instant_(&clock->snapshot, due) - time->steady_ns,
		                    fgtime_spin_(period, clock->extra_spin));
	}
}

static inline const char *fgtime_strerror(int result)
{
	switch (result) {
	case FGTIME_OK: return "no error";
	case FGTIME_ERR_NO_PAGE: return "no clock page is open";
	case FGTIME_ERR_BAD_PAGE: return "the clock page is damaged";
	case FGTIME_ERR_STARTING: return "the session has yet to run its first frame";
	case FGTIME_ERR_ENDED: return "the session has ended";
	case FGTIME_ERR_STALE: return "the session has stopped writing the clock page";
	case FGTIME_ERR_RATE: return "a frame rate must be 0, or from 0.00001 to 100000 Hz";
	default: return "unknown error";
	}
}

#endif
