/* Measures fgtime.h beside the system's own calls, in interleaved rounds, and prints NAME VALUE lines.
 *
 * usage: bench PAGE read, or bench PAGE wait SECONDS
 */
#include "fgtime.h"

#include <stdio.h>

static int64_t now(clockid_t clock)
{
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000 + t.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double percentile(double *values, int count, int percent)
{
	qsort(values, (size_t)count, sizeof *values, compare);
	return values[count * percent / 100];
}

static void check(int result)
{
	if (result != FGTIME_OK) {
		fprintf(stderr, "%s\n", fgtime_strerror(result));
		exit(1);
	}
}

/* Called through a pointer, so that the compiler cannot leave out any field. */
static int (*volatile read_page)(fgtime_clock *, fgtime_time *) = fgtime_now;

static void measure_reads(fgtime_clock *clock)
{
	enum { ROUNDS = 101, CALLS = 50000 };
	double system[ROUNDS], page[ROUNDS], first[ROUNDS];
	fgtime_time t;
	for (int round = 0; round < ROUNDS; round++) {
		int64_t start = now(CLOCK_MONOTONIC), middle, end;
		for (int i = 0; i < CALLS; i++)
			now(CLOCK_MONOTONIC);
		middle = now(CLOCK_MONOTONIC);
		for (int i = 0; i < CALLS; i++)
			check(read_page(clock, &t));
		end = now(CLOCK_MONOTONIC);
		/* The first read of a tick also works out sim time. Setting the rate makes each read such a one. */
		for (int i = 0; i < CALLS; i++) {
			fgtime_set_rate(clock, 0);
			check(read_page(clock, &t));
		}
		first[round] = (double)(now(CLOCK_MONOTONIC) - end) / CALLS;
		system[round] = (double)(middle - start) / CALLS;
		page[round] = (double)(end - middle) / CALLS;
	}
	printf("clock_gettime-ns %f\n", percentile(system, ROUNDS, 50));
	printf("read-ns %f\n", percentile(page, ROUNDS, 50));
	printf("first-read-of-tick-ns %f\n", percentile(first, ROUNDS, 50));
	printf("read/clock_gettime %f\n", percentile(page, ROUNDS, 50) / percentile(system, ROUNDS, 50));
}

/* Both ways are judged alike: by a reading of the page after the wait, against the tick that was due. */
static void measure_waits(fgtime_clock *clock, int seconds)
{
	enum { HZ = 120, MOST = 60 * HZ };
	static double slept[MOST], waited[MOST];
	int count = 0;
	int64_t cpu = 0, real = 0;
	fgtime_time t;
	check(fgtime_set_rate(clock, HZ));
	for (int round = 0; round < seconds / 2 && count < MOST; round++, count += HZ) {
		for (int i = 0; i < HZ; i++) {
			int64_t due, wake;
			struct timespec until;
			check(fgtime_now(clock, &t));
			due = t.tick_ns + 1000000000 / HZ;
			wake = now(CLOCK_MONOTONIC) + due - t.steady_ns;
			until.tv_sec = wake / 1000000000;
			until.tv_nsec = wake % 1000000000;
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
			check(fgtime_now(clock, &t));
			slept[count + i] = (double)(t.steady_ns - due) / 1e3;
		}
		check(fgtime_wait_frame(clock, &t));
		cpu -= now(CLOCK_PROCESS_CPUTIME_ID);
		real -= now(CLOCK_MONOTONIC);
		for (int i = 0; i < HZ; i++) {
			int64_t due = t.tick_ns + 1000000000 / HZ;
			fgtime_time after;
			check(fgtime_wait_frame(clock, &t));
			check(fgtime_now(clock, &after));
			waited[count + i] = (double)(after.steady_ns - due) / 1e3;
		}
		cpu += now(CLOCK_PROCESS_CPUTIME_ID);
		real += now(CLOCK_MONOTONIC);
	}
	printf("nanosleep-p50-us %f\n", percentile(slept, count, 50));
	printf("nanosleep-p99-us %f\n", percentile(slept, count, 99));
	printf("wait-p50-us %f\n", percentile(waited, count, 50));
	printf("wait-p99-us %f\n", percentile(waited, count, 99));
	printf("nanosleep/wait-p50 %f\n", percentile(slept, count, 50) / percentile(waited, count, 50));
	printf("wait-%%cpu %f\n", 100.0 * (double)cpu / (double)real);
}

int main(int argc, char **argv)
{
	fgtime_clock *clock = fgtime_open(argv[1]);
	if (argc > 3)
		measure_waits(clock, atoi(argv[3]));
	else
		measure_reads(clock);
	fgtime_close(clock);
	return 0;
}
