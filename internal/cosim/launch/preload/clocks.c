/* Replaces the functions that read the wall and monotonic clocks. */
#include "rig.h"

#include <sys/time.h>

FIND(clock_gettime)

static const unsigned char *page;
static int opened;
/* The latest monotonic time that any thread was given. */
static int64_t latest;

void *find_real(void **cache, const char *name)
{
	void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);
	if (found)
		return found;
#if defined(__GLIBC__) && defined(__x86_64__)
	/* An older glibc's dlsym gives the obsolete version of this function. */
	if (strcmp(name, "pthread_cond_timedwait") == 0)
		found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
	if (!found)
		found = dlsym(RTLD_NEXT, name);
	__atomic_store_n(cache, found, __ATOMIC_RELAXED);
	return found;
}

/* Maps the page once. A program that finds none keeps the host's clocks for good, so that they never jump. */
__attribute__((constructor(102))) static void open_page(void)
{
	int saved = errno;
	const char *path = getenv("FGTIME_PAGE");
	const unsigned char *mapped;
	fgtime_snapshot_ snapshot;
	if (__atomic_exchange_n(&opened, 1, __ATOMIC_ACQ_REL) || !path)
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
	if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME_COARSE &&
	    clock != CLOCK_MONOTONIC_COARSE)
		return 0;
	if (!__atomic_load_n(&opened, __ATOMIC_ACQUIRE))
		open_page();
	return __atomic_load_n(&page, __ATOMIC_ACQUIRE) != NULL;
}

int64_t host_now(clockid_t clock)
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
	return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? now + course.monotonic_zero : now;
}

int64_t host_span(int64_t span)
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

int rig_snapshot(fgtime_snapshot_ *snapshot)
{
	fgtime_copy_(page, snapshot, sizeof *snapshot);
	return fgtime_usable_(snapshot);
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (!is_rig_clock(clock))
		return REAL(clock_gettime)(clock == FGTIME_HOST_MONOTONIC_ ? CLOCK_MONOTONIC : clock, now);
	*now = to_timespec(rig_now(clock));
	return 0;
}

static struct timespec wall_now(void)
{
	return to_timespec(is_rig_clock(CLOCK_REALTIME) ? rig_now(CLOCK_REALTIME) : host_now(CLOCK_REALTIME));
}

/* The C library declares the first argument as never NULL, and yet accepts NULL. So this has another name in C. */
EXPORT int rig_gettimeofday(struct timeval *now, struct timezone *zone) __asm__("gettimeofday");

EXPORT int rig_gettimeofday(struct timeval *now, struct timezone *zone)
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
