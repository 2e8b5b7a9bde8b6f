/* Throttles itself to 60 frames a second from its last frame, with a stall now and then, and prints each frame's
 * tick at 120 Hz. */
#define _GNU_SOURCE
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
	for (int frame = 0; frame < 120; frame++) {
		struct timespec t;
		clock_gettime(CLOCK_MONOTONIC, &t);
		t.tv_nsec += 1000000000 / 60;
		t.tv_sec += t.tv_nsec / 1000000000;
		t.tv_nsec %= 1000000000;
		if (frame % 10 == 0)
			usleep(26000);
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, NULL);
		clock_gettime(CLOCK_REALTIME, &t);
		printf("%ld\n", t.tv_sec * 120 + t.tv_nsec * 120 / 1000000000);
	}
	return 0;
}
