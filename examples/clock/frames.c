/* Prints sim time on each of the rig's frames, ten times a second. See docs/clock-page.md.
 *
 * build: cc -o frames frames.c
 * usage: fgtime run -- ./frames, or frames PAGE
 */
#include "../../clients/c/fgtime.h"

#include <stdio.h>

int main(int argc, char **argv)
{
	fgtime_clock *clock = fgtime_open(argc > 1 ? argv[1] : NULL);
	fgtime_time t;
	int result;

	if (!clock) {
		perror(argc > 1 ? argv[1] : "FGTIME_PAGE");
		return 1;
	}
	fgtime_set_rate(clock, 10);
	while ((result = fgtime_wait_frame(clock, &t)) == FGTIME_OK) {
		printf("tick %lld  sim %.3f s%s  late %.1f us\n", (long long)t.tick, (double)t.sim_ns / 1e9,
		       t.paused ? " (paused)" : "", (double)(t.steady_ns - t.tick_ns) / 1e3);
		fflush(stdout);
	}
	fgtime_close(clock);
	if (result == FGTIME_ERR_ENDED)
		return 0;
	fprintf(stderr, "%s\n", fgtime_strerror(result));
	return 1;
}
