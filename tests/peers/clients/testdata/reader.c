/* Answers commands about the page that it is given. reader.py does the same.
 *
 *     at HOST HZ   the time at that reading of the host clock, for a reader of that frame rate
 *     now          the time
 *     frame HZ     the time at the next frame
 *     hammer N     reads until the page has changed N times, and counts the readings that mix two snapshots
 */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static long long pretended = -1;

static int pretend_gettime(clockid_t clock, struct timespec *now)
{
	if (pretended < 0)
		return clock_gettime(clock, now);
	now->tv_sec = pretended / 1000000000;
	now->tv_nsec = pretended % 1000000000;
	return 0;
}

#define clock_gettime pretend_gettime
#include "fgtime.h"

static void show(int result, const fgtime_time *t)
{
	const char *errors[] = {"", "no-page", "bad-page", "starting", "ended", "stale", "rate"};
	const char *states[] = {"free", "acquiring", "locked", "slewing", "too-far", "holdover"};
	if (result != FGTIME_OK) {
		puts(errors[result]);
		return;
	}
	printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %.9f %d %s %" PRId64 " %" PRId64
	       " %" PRId64 "\n", t->steady_ns, t->tick, t->tick_ns, t->sim_ns, t->date_ns, t->run, t->speed, t->paused,
	       states[t->sync], t->bound_ns, t->resyncs, t->stride);
}

static void hammer(fgtime_clock *clock, long changes)
{
	fgtime_time t;
	int64_t last = -1;
	long torn = 0;
	while (changes > 0) {
		torn += fgtime_now(clock, &t) != FGTIME_OK || t.run != t.resyncs || t.bound_ns != t.run || t.date_ns != t.run;
		changes -= t.resyncs != last;
		last = t.resyncs;
	}
	printf("%ld\n", torn);
}

int main(int argc, char **argv)
{
	fgtime_clock *clock = fgtime_open(argc > 1 ? argv[1] : NULL);
	int failure = errno;
	char line[100];
	while (fgets(line, sizeof line, stdin)) {
		fgtime_time t;
		double hz;
		long count;
		if (!clock) {
			puts(failure == ENOENT ? "missing" : failure == ENOTSUP ? "version" : "not-a-page");
		} else if (sscanf(line, "at %lld %lf", &pretended, &hz) == 2) {
			fgtime_set_rate(clock, hz);
			show(fgtime_now(clock, &t), &t);
		} else if (sscanf(line, "frame %lf", &hz) == 1) {
			int result = fgtime_set_rate(clock, hz);
			show(result ? result : fgtime_wait_frame(clock, &t), &t);
		} else if (sscanf(line, "hammer %ld", &count) == 1) {
			hammer(clock, count);
		} else {
			show(fgtime_now(clock, &t), &t);
		}
		fflush(stdout);
	}
	fgtime_close(clock);
	return 0;
}
