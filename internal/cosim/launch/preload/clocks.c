/* Replaces the functions that read the wall and monotonic clocks. */
#include "sim.h"

#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/timex.h>

FIND(clock_gettime)

static const unsigned char *page;
static int opened;
/* The latest monotonic time that any thread was given. */
static int64_t latest;

/* Maps the page once. A program that finds none keeps the host's clocks for good, so that they never jump. */
__attribute__((constructor(102))) static void open_page(void)
{
	int saved = errno;
	const char *path = getenv("FGTIME_PAGE");
	const unsigned char *mapped;
	fgtime_snapshot_ snapshot;
	if (__atomic_exchange_n(&opened, 1, __ATOMIC_ACQ_REL) || !path || on_sim_time())
		return;
	mapped = fgtime_map_(path);
	if (mapped && fgtime_copy_(mapped, &snapshot, sizeof snapshot) != 0 && fgtime_usable_(&snapshot))
		__atomic_store_n(&page, mapped, __ATOMIC_RELEASE);
	else if (mapped)
		fgtime_unmap_(mapped);
	errno = saved;
}

int is_rig_clock(clockid_t clock)
{
	if (on_sim_time())
		return fgtime_within_(clock, 0, CLOCK_TAI) && clock != CLOCK_PROCESS_CPUTIME_ID &&
		       clock != CLOCK_THREAD_CPUTIME_ID;
	if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME_COARSE &&
	    clock != CLOCK_MONOTONIC_COARSE)
		return 0;
	if (!__atomic_load_n(&opened, __ATOMIC_ACQUIRE))
		open_page();
	return __atomic_load_n(&page, __ATOMIC_ACQUIRE) != NULL;
}

static int64_t host_now(clockid_t clock)
{
	struct timespec now;
	REAL(clock_gettime)(clock, &now);
	return to_ns(&now);
}

int64_t rig_now(clockid_t clock)
{
	fgtime_course_ course;
	int64_t host, now, seen;
	uint32_t sequence;
	if (on_sim_time())
		return sim_now(clock);
	do {
		sequence = fgtime_copy_(page, &course, sizeof course);
		host = host_now(course.clock == FGTIME_ON_RAW_CLOCK_ ? CLOCK_MONOTONIC_RAW : CLOCK_MONOTONIC);
	} while (fgtime_sequence_(page) != sequence);
	now = fgtime_steady_at_(&course, host) - course.monotonic_zero;

	/* After the clock was steered, a new snapshot can start a little behind the old one. */
	seen = __atomic_load_n(&latest, __ATOMIC_RELAXED);
	while (seen < now && !__atomic_compare_exchange_n(&latest, &seen, now, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
	now = fgtime_max_(now, seen);
	return is_wall_clock(clock) ? now + course.monotonic_zero : now;
}

clockid_t clock_of(const struct timespec *deadline)
{
	if (!is_rig_clock(CLOCK_REALTIME))
		return CLOCK_REALTIME;
	int64_t wall = rig_now(CLOCK_REALTIME) / FGTIME_BILLION_, monotonic = rig_now(CLOCK_MONOTONIC) / FGTIME_BILLION_;
	return (deadline->tv_sec >= (wall + monotonic) / 2) == (wall >= monotonic) ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

/* Returns the host's time for which to sleep, so that the rig's clocks gain at least span. */
static int64_t host_span(int64_t span)
{
	fgtime_course_ course;
	double host, slewed;
	fgtime_copy_(page, &course, sizeof course);
	slewed = (double)course.slew_for * (double)course.slew_rate / 1e9;
	if ((double)span < slewed)
		host = (double)span * 1e9 / (double)course.slew_rate;
	else
		host = (double)course.slew_for + ((double)span - slewed) * 1e9 / (double)course.rate;
	return (int64_t)host + 1;
}

int64_t host_deadline(clockid_t clock, int64_t span)
{
	return fgtime_max_(1, host_now(clock) + (span > 0 ? host_span(span) : span));
}

int rig_snapshot(fgtime_snapshot_ *snapshot)
{
	fgtime_copy_(page, snapshot, sizeof *snapshot);
	return fgtime_usable_(snapshot);
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (!is_rig_clock(clock))
		return REAL(clock_gettime)(clock == FGTIME_HOST_MONOTONIC_ ? CLOCK_MONOTONIC : clock, now);
	if (on_sim_time())
		sim_count_reading();
	*now = to_timespec(rig_now(clock));
	return 0;
}

static struct timespec wall_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return now;
}

REPLACE(int, gettimeofday, (struct timeval *now, struct timezone *zone))
{
	struct timespec wall = wall_now();
	if (now) {
		now->tv_sec = wall.tv_sec;
		now->tv_usec = wall.tv_nsec / 1000;
	}
	if (zone)
		memset(zone, 0, sizeof *zone);
	return 0;
}

EXPORT time_t time(time_t *into)
{
	time_t now = wall_now().tv_sec;
	if (into)
		*into = now;
	return now;
}

EXPORT int timespec_get(struct timespec *now, int base)
{
	if (base != TIME_UTC)
		return 0;
	*now = wall_now();
	return base;
}

REPLACE(int, ftime, (struct timeb *now))
{
	struct timespec wall = wall_now();
	*now = (struct timeb){.time = wall.tv_sec, .millitm = (unsigned short)(wall.tv_nsec / 1000000)};
	return 0;
}

/* The kernel's NTP calls tell the time too, with its fraction in nanoseconds if their status says so. */
static int with_rig_time(int result, struct timeval *time, int status)
{
	if (result >= 0 && is_rig_clock(CLOCK_REALTIME)) {
		struct timespec wall = wall_now();
		*time = (struct timeval){wall.tv_sec, status & STA_NANO ? wall.tv_nsec : wall.tv_nsec / 1000};
	}
	return result;
}

REPLACE(int, clock_adjtime, (clockid_t clock, struct timex *state))
{
	int result = NEXT(clock_adjtime)(clock, state);
	return clock == CLOCK_REALTIME && result >= 0 ? with_rig_time(result, &state->time, state->status) : result;
}

REPLACE(int, adjtimex, (struct timex *state))
{
	return own_clock_adjtime(CLOCK_REALTIME, state);
}

REPLACE(int, ntp_adjtime, (struct timex *state))
{
	return own_clock_adjtime(CLOCK_REALTIME, state);
}

#define NTP_GETTIME(name) \
	REPLACE(int, name, (struct ntptimeval *now)) \
	{ \
		struct timex state = {0}; \
		NEXT(clock_adjtime)(CLOCK_REALTIME, &state); \
		return with_rig_time(NEXT(name)(now), &now->time, state.status); \
	}

NTP_GETTIME(ntp_gettime)
NTP_GETTIME(ntp_gettimex)
