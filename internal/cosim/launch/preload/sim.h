/* Sim time inside a launched program.
 *
 * fgtime keeps the time in a shared page, and moves it only while every thread waits. A thread that waits with a
 * timeout writes its deadline to a slot of that page, and gives the kernel no timeout. At the deadline fgtime takes
 * the slot, and sends that thread SIM_WAKE. Package simclock is the other side. */
#ifndef SIM_H
#define SIM_H

#include "rig.h"

#include <signal.h>

/* Few programs use this signal, it is ignored by default, and debuggers pass it on without stopping. */
#define SIM_WAKE SIGURG

/* Each of these ends the session with an error. */
enum sim_fault { SIM_TOO_MANY_WAITS = 1, SIM_TOO_MANY_TIMERS, SIM_OTHER_NAMESPACE };
void sim_fail(enum sim_fault fault);

int on_sim_time(void);

/* Returns sim time, or for a wall clock the simulated date. */
int64_t sim_now(clockid_t clock);

/* Reports whether the program is on sim time, and a relative timeout is valid. */
int is_sim_span(const struct timespec *span);

/* Return a valid time on a clock, and the end of a valid span, as sim time. "Never" is INT64_MAX. */
int64_t sim_deadline(clockid_t clock, const struct timespec *time);
int64_t sim_after(const struct timespec *span);

/* Notes that the program has read a clock. A thread that does little else is made to sleep, so that time moves. */
void sim_count_reading(void);

/* One wait. A zeroed one has not begun. */
struct sim_wait {
	int64_t deadline;
	struct sim_slot *slot;
	uint64_t ticket;
	unsigned wakes;
	sigset_t mask; /* the thread's, before the wait */
	int masked;
};

/* The seconds of a timeout that is over. With 0 the kernel may still sleep until its timer fires, and fgtime would
 * take that for a wait. The C library's locks time out at once on this value, and the kernel refuses it. */
enum { SIM_OVER = -1 };

/* Begins a wait, and returns the timeout to pass on. That is "never", and turns to SIM_OVER when SIM_WAKE arrives,
 * so the signal can come at any moment, and a call that the C library restarts times out. For a deadline that has
 * passed it is SIM_OVER at once, and nothing begins. */
const struct timespec *sim_begin(struct sim_wait *w, int64_t deadline);

/* Is sim_begin, but waits for its turn even if the deadline has passed. */
const struct timespec *sim_begin_turn(struct sim_wait *w, int64_t deadline);

/* Is sim_begin for a call that takes a signal mask. SIM_WAKE stays blocked until that call, to which mask must be
 * given: theirs, or the thread's if that is NULL, without SIM_WAKE. It reports whether the wait has begun. */
int sim_begin_masked(struct sim_wait *w, int64_t deadline, const sigset_t *theirs, sigset_t *mask);

/* Ends a wait, and reports whether SIM_WAKE came during it. It keeps errno. */
int sim_end(struct sim_wait *w);

#endif
