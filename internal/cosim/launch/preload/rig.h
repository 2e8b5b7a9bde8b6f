/* The rig's clocks inside a launched program: its steady clock, or sim time (see sim.h). Everything here may run
 * in a signal handler or just after a fork, so it takes no lock and allocates nothing. */
#ifndef RIG_H
#define RIG_H

/* Fortified headers define some of the replaced functions inline. */
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>

#include "fgtime.h"

#define EXPORT __attribute__((visibility("default")))

/* REAL(name) is the definition that this library hides. FIND must have declared it. */
#define FIND(name) \
	static void *real_##name; \
	__attribute__((constructor(101))) static void find_##name(void) { find_real(&real_##name, #name); }
#define REAL(name) (__extension__(__typeof__(&name)) find_real(&real_##name, #name))

/* REPLACE starts the definition of a function under another name in C, for one that C libraries declare in
 * different ways, or not at all. NEXT(name) is the definition that it hides. */
#define REPLACE(type, name, parameters) \
	FIND(name) \
	EXPORT type own_##name parameters __asm__(#name); \
	EXPORT type own_##name parameters
#define NEXT(name) (__extension__(__typeof__(&own_##name)) find_real(&real_##name, #name))

/* A time this late, in seconds, means "never", and would overflow in nanoseconds. */
#define NEVER INT64_C(7000000000)

/* Looks a function up once. Another library's constructor can need it before ours has run. */
void *find_real(void **cache, const char *name);

/* Reports whether the library replaces a clock: the wall and monotonic clocks, if there is a page. Sim time
 * replaces their raw, boot-time and TAI kin too. */
int is_rig_clock(clockid_t clock);

/* Returns a replaced clock's time. Neither goes back, except the wall clock at a resync. */
int64_t rig_now(clockid_t clock);

/* Condition variables and timers do not tell their clock. The wall and monotonic clocks are decades apart, so this
 * returns the one that a deadline is nearer to. */
clockid_t clock_of(const struct timespec *deadline);

/* Returns the time on one of the host's clocks at which the rig's clocks have gained at least span. It is never 0,
 * which a timer takes as an order to stop. */
int64_t host_deadline(clockid_t clock, int64_t span);

/* Copies the whole snapshot, and reports whether it is usable. */
int rig_snapshot(fgtime_snapshot_ *snapshot);

/* Waits for the frame tick that a monotonic deadline stands for, if the calling thread's sleeps are to be moved
 * there, and reports whether it did. */
int sleep_to_frame(int64_t deadline);

static inline int64_t to_ns(const struct timespec *t)
{
	return t->tv_sec * FGTIME_BILLION_ + t->tv_nsec;
}

static inline struct timespec to_timespec(int64_t ns)
{
	int64_t seconds = ns / FGTIME_BILLION_ - (ns % FGTIME_BILLION_ < 0); /* A simulated date may be before 1970. */
	struct timespec t = {.tv_sec = seconds, .tv_nsec = ns - seconds * FGTIME_BILLION_};
	return t;
}

static inline int is_valid(const struct timespec *t)
{
	return t && fgtime_within_(t->tv_nsec, 0, FGTIME_BILLION_ - 1);
}

/* Reports whether a time is valid, and is neither negative nor "never". */
static inline int is_finite(const struct timespec *t)
{
	return is_valid(t) && fgtime_within_(t->tv_sec, 0, NEVER);
}

static inline int is_wall_clock(clockid_t clock)
{
	return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM ||
	       clock == CLOCK_TAI;
}

#endif
