/* The rig's clocks inside a launched program. Everything here may run in a signal handler or just after a fork,
 * so it takes no lock and allocates nothing. */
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

/* Looks a function up once. Another library's constructor can need it before ours has run. */
void *find_real(void **cache, const char *name);

/* The host's own clocks, in nanoseconds. */
int64_t host_now(clockid_t clock);

/* Reports whether the library replaces a clock: the wall and monotonic clocks, if there is a page. */
int is_rig_clock(clockid_t clock);

/* Returns a replaced clock's time. Neither goes back, except the wall clock at a resync. */
int64_t rig_now(clockid_t clock);

/* Returns the host's time for which to sleep, so that the rig's clocks gain at least span. */
int64_t host_span(int64_t span);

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
	struct timespec t = {.tv_sec = ns / FGTIME_BILLION_, .tv_nsec = ns % FGTIME_BILLION_};
	return t;
}

#endif
