/* Reads the clocks from threads, a signal handler and forked children until its input ends, and compares them
 * with the page's. It prints "ready", any fault, and "done". */
#define _GNU_SOURCE
#include "fgtime.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>

static int64_t shared;
static int stop, backwards, handled;

static int64_t now(clockid_t clock)
{
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000 + t.tv_nsec;
}

/* A reading must not be before one that any thread has taken already. */
static void read_once(void)
{
	int64_t before = __atomic_load_n(&shared, __ATOMIC_SEQ_CST), t = now(CLOCK_MONOTONIC);
	if (t < before)
		__atomic_store_n(&backwards, 1, __ATOMIC_SEQ_CST);
	__atomic_store_n(&shared, t, __ATOMIC_SEQ_CST);
}

static void on_alarm(int signal)
{
	(void)signal;
	read_once();
	__atomic_store_n(&handled, 1, __ATOMIC_SEQ_CST);
}

static void *read_on(void *unused)
{
	while (!__atomic_load_n(&stop, __ATOMIC_SEQ_CST))
		read_once();
	return unused;
}

static int wall_is_the_pages(fgtime_clock *clock)
{
	const int64_t slack = 100000; /* A new snapshot can come between two readings. */
	fgtime_time before, after;
	struct timeval micro;
	struct timespec c11;
	fgtime_now(clock, &before);
	gettimeofday(&micro, NULL);
	timespec_get(&c11, TIME_UTC);
	int64_t readings[] = {now(CLOCK_REALTIME), now(CLOCK_REALTIME_COARSE), c11.tv_sec * 1000000000 + c11.tv_nsec,
	                      micro.tv_sec * 1000000000 + micro.tv_usec * 1000};
	int64_t seconds = time(NULL);
	fgtime_now(clock, &after);
	int same = seconds >= (before.steady_ns - slack) / 1000000000 && seconds <= (after.steady_ns + slack) / 1000000000;
	for (int i = 0; i < 4; i++)
		same = same && readings[i] >= before.steady_ns - slack && readings[i] <= after.steady_ns + slack;
	return same || before.resyncs != after.resyncs;
}

int main(void)
{
	fgtime_clock *clock = fgtime_open(NULL);
	struct itimerval often = {{0, 500}, {0, 500}};
	struct pollfd input = {0, POLLIN, 0};
	pthread_t thread;
	int64_t start = now(CLOCK_MONOTONIC) - now(CLOCK_MONOTONIC_RAW);
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &often, NULL);
	pthread_create(&thread, NULL, read_on, NULL);
	puts("ready");
	fflush(stdout);
	do {
		int status;
		pid_t child = fork();
		read_once();
		if (child == 0)
			_exit(backwards || !wall_is_the_pages(clock));
		if (waitpid(child, &status, 0) != child || status != 0 || !wall_is_the_pages(clock))
			puts("the wall clock is not the page's");
	} while (poll(&input, 1, 5) <= 0 || !__atomic_load_n(&handled, __ATOMIC_SEQ_CST));
	__atomic_store_n(&stop, 1, __ATOMIC_SEQ_CST);
	pthread_join(thread, NULL);
	if (backwards || llabs(now(CLOCK_MONOTONIC) - now(CLOCK_MONOTONIC_RAW) - start) > 10000000000)
		puts("the monotonic clock went back or jumped");
	puts("done");
	return 0;
}
