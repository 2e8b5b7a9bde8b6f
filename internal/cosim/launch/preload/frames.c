/* Moves a program's frames on to the rig's frame ticks, if FGTIME_FRAME_SLEEP is set. This suits a program that
 * throttles itself by an absolute monotonic sleep on its main thread, as FlightGear does. */
#include "rig.h"

#include <pthread.h>

/* FlightGear places its own grid by a wall clock in whole microseconds. Waking this long after the tick makes
 * sure that it has reached the tick too. */
enum { MARGIN_NS = 2000 };

static int enabled;
static double frame_hz; /* 0 is the session's rate */
static pthread_t main_thread;

__attribute__((constructor)) static void read_setting(void)
{
	const char *setting = getenv("FGTIME_FRAME_SLEEP");
	if (!setting || setting[0] == '\0')
		return;
	frame_hz = strtod(setting, NULL);
	if (!(frame_hz >= 1e-5))
		frame_hz = 0;
	main_thread = pthread_self();
	enabled = 1;
}

/* Returns the first frame tick from the tick nearest to the deadline on. A program that is late for that runs at
 * once while a frame tick is still the latest, and otherwise waits for the next, so it never leaves the phase. */
static int64_t due_tick(const fgtime_snapshot_ *s, int64_t stride, int64_t deadline, int64_t now)
{
	int64_t step = FGTIME_BILLION_ * s->den / s->num;
	/* The program reads the clock a little after it wakes, and the tick must not have changed by then. */
	int64_t earliest = fgtime_tick_at_(s, fgtime_max_(deadline + step / 2, now + step / 16));
	return (earliest + stride - 1) / stride * stride;
}

int sleep_to_frame(int64_t deadline)
{
	fgtime_snapshot_ s;
	if (!enabled || !pthread_equal(pthread_self(), main_thread) || !rig_snapshot(&s))
		return 0;
	int saved = errno;
	int64_t zero = s.course.monotonic_zero;
	int64_t stride = fgtime_stride_(&s, frame_hz);
	int64_t period = fgtime_instant_(&s, stride) - s.offset;
	int64_t now = rig_now(CLOCK_MONOTONIC);
	for (;;) {
		/* The thread can lose its core in mid-wait, so the tick is chosen again until the wait is over. */
		int64_t wake = fgtime_instant_(&s, due_tick(&s, stride, deadline + zero, now + zero)) - zero + MARGIN_NS;
		if (now >= wake)
			break;
		fgtime_nap_(NULL, wake - now, fgtime_spin_(period, 0));
		now = rig_now(CLOCK_MONOTONIC);
	}
	errno = saved;
	return 1;
}
