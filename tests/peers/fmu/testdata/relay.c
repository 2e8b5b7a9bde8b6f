/* A participant for the benchmarks: relay ADDRESS KEYS [stamp].
 * It answers with its input plus 1, or with the microseconds since a tick of 100 Hz. */
#include "fgtime_participant.h"

#include <time.h>

int main(int argc, char **argv)
{
	static fgtime_participant p;
	if (argc < 3)
		return 2;
	fgtime_join(&p, argv[1], argv[2]);
	while (fgtime_next(&p) > FGTIME_END) {
		struct timespec now;
		if (p.event != FGTIME_STEP)
			continue;
		if (argc > 3) {
			clock_gettime(CLOCK_REALTIME, &now);
			fgtime_put_number(&p, (double)(now.tv_nsec % 10000000) / 1e3);
		} else {
			fgtime_put_number(&p, fgtime_get_number(&p, 0) + 1);
		}
		fgtime_done(&p);
	}
	fgtime_leave(&p);
	return p.event == FGTIME_FAILED;
}
