/* Replaces the sleeps, and the functions that take an absolute time. The program computes that time on the rig's
 * clocks, and the kernel waits on the host's. So each deadline is translated back, or on sim time left to fgtime. */
#include "sim.h"

#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <threads.h>

/* A wait for a deadline of the rig's. */
struct wait {
	clockid_t clock;
	const struct timespec *deadline;
	int64_t left; /* when the wait began; 0 if the deadline is passed on as it is, or has passed */
	struct timespec on_host;
	struct sim_wait sim;
};

/* Returns the deadline to give to the kernel. An invalid one is left for the C library to refuse. */
static const struct timespec *begin(struct wait *w, clockid_t clock, const struct timespec *deadline)
{
	*w = (struct wait){.clock = clock, .deadline = deadline};
	if (on_sim_time() && is_valid(deadline) && is_rig_clock(clock))
		return sim_begin(&w->sim, sim_deadline(clock, deadline));
	if (!is_finite(deadline) || !is_rig_clock(clock))
		return deadline;
	int64_t left = to_ns(deadline) - rig_now(clock);
	w->left = fgtime_max_(0, left);
	w->on_host = to_timespec(host_deadline(clock, left));
	return &w->on_host;
}

/* Reports whether a wait timed out before the rig's clock reached the deadline, because the clock was slowed
 * meanwhile. A wait that made little progress was on another clock than assumed, and is not repeated. */
static int ended_early(const struct wait *w)
{
	if (w->left == 0)
		return 0;
	int64_t left = to_ns(w->deadline) - rig_now(w->clock);
	return left > 0 && left <= w->left / 2 + 1000;
}

/* Ends a wait on a condition variable, and reports whether it timed out too early. Waiting again could miss a
 * signal, so the caller reports that as a spurious wake-up. */
static int end_condition(struct wait *w, int timed_out)
{
	if (sim_end(&w->sim))
		return timed_out && sim_now(CLOCK_MONOTONIC) < w->sim.deadline;
	return timed_out && ended_early(w);
}

/* The body of a function that can be called again after a timeout. `call` takes the deadline as `at`. When
 * fgtime's signal has cut the call short, the next call has a deadline that has passed, and times out at once. */
#define WAIT(clock, call, timed_out) \
	for (;;) { \
		struct wait w; \
		const struct timespec *at = begin(&w, clock, deadline); \
		__typeof__(call) result = call; \
		int was_cut = result < 0 && (errno == EINTR || errno == EINVAL); \
		int again = sim_end(&w.sim) ? (timed_out) || was_cut : (timed_out) && ended_early(&w); \
		if (!again) \
			return result; \
	}

static int is_over(const struct wait *w, const struct timespec *at)
{
	return on_sim_time() && at != w->deadline && at->tv_sec == SIM_OVER;
}

/* Returns the timeout for a call that does not sleep at all when it is 0. */
static const struct timespec *for_kernel(const struct wait *w, const struct timespec *at)
{
	static const struct timespec zero;
	return is_over(w, at) ? &zero : at;
}

#define RETURNS_ERROR (result == ETIMEDOUT)
#define SETS_ERRNO (result < 0 && errno == ETIMEDOUT)

/* Defines a function of an object and a wall-clock deadline. */
#define TIMED(name, type, timed_out) \
	FIND(name) \
	EXPORT int name(type *object, const struct timespec *deadline) \
	{ \
		WAIT(CLOCK_REALTIME, REAL(name)(object, at), timed_out) \
	}

/* Defines a function of an object, a clock and a deadline. */
#define CLOCKED(name, type, timed_out) \
	EXPORT int name(type *object, clockid_t clock, const struct timespec *deadline); \
	FIND(name) \
	EXPORT int name(type *object, clockid_t clock, const struct timespec *deadline) \
	{ \
		WAIT(clock, REAL(name)(object, clock, at), timed_out) \
	}

TIMED(sem_timedwait, sem_t, SETS_ERRNO)
TIMED(pthread_mutex_timedlock, pthread_mutex_t, RETURNS_ERROR)
TIMED(pthread_rwlock_timedrdlock, pthread_rwlock_t, RETURNS_ERROR)
TIMED(pthread_rwlock_timedwrlock, pthread_rwlock_t, RETURNS_ERROR)
TIMED(mtx_timedlock, mtx_t, result == thrd_timedout)

/* Only glibc has the functions that take a clock. */
#ifdef __GLIBC__
CLOCKED(sem_clockwait, sem_t, SETS_ERRNO)
CLOCKED(pthread_mutex_clocklock, pthread_mutex_t, RETURNS_ERROR)
CLOCKED(pthread_rwlock_clockrdlock, pthread_rwlock_t, RETURNS_ERROR)
CLOCKED(pthread_rwlock_clockwrlock, pthread_rwlock_t, RETURNS_ERROR)

FIND(pthread_clockjoin_np)
EXPORT int pthread_clockjoin_np(pthread_t thread, void **value, clockid_t clock, const struct timespec *deadline)
{
	WAIT(clock, REAL(pthread_clockjoin_np)(thread, value, clock, at), RETURNS_ERROR)
}

FIND(pthread_cond_clockwait)
EXPORT int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock,
                                  const struct timespec *deadline)
{
	struct wait w;
	int result = REAL(pthread_cond_clockwait)(cond, mutex, clock, begin(&w, clock, deadline));
	return end_condition(&w, result == ETIMEDOUT) ? 0 : result;
}
#endif

FIND(pthread_cond_timedwait)
EXPORT int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *deadline)
{
	struct wait w;
	int result = REAL(pthread_cond_timedwait)(cond, mutex, begin(&w, clock_of(deadline), deadline));
	return end_condition(&w, result == ETIMEDOUT) ? 0 : result;
}

FIND(cnd_timedwait)
EXPORT int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *deadline)
{
	struct wait w;
	int result = REAL(cnd_timedwait)(cond, mutex, begin(&w, CLOCK_REALTIME, deadline));
	return end_condition(&w, result == thrd_timedout) ? thrd_success : result;
}

FIND(pthread_timedjoin_np)
EXPORT int pthread_timedjoin_np(pthread_t thread, void **value, const struct timespec *deadline)
{
	WAIT(CLOCK_REALTIME, REAL(pthread_timedjoin_np)(thread, value, at), RETURNS_ERROR)
}

FIND(mq_timedsend)
EXPORT int mq_timedsend(mqd_t queue, const char *message, size_t size, unsigned priority,
                        const struct timespec *deadline)
{
	WAIT(CLOCK_REALTIME, REAL(mq_timedsend)(queue, message, size, priority, for_kernel(&w, at)), SETS_ERRNO)
}

FIND(mq_timedreceive)
EXPORT ssize_t mq_timedreceive(mqd_t queue, char *message, size_t size, unsigned *priority,
                               const struct timespec *deadline)
{
	WAIT(CLOCK_REALTIME, REAL(mq_timedreceive)(queue, message, size, priority, for_kernel(&w, at)), SETS_ERRNO)
}

FIND(clock_nanosleep)
static int sleep_until_sim(int64_t deadline)
{
	while (sim_now(CLOCK_MONOTONIC) < deadline) {
		struct sim_wait w;
		int result = REAL(clock_nanosleep)(CLOCK_MONOTONIC, TIMER_ABSTIME, sim_begin_turn(&w, deadline), NULL);
		if (!sim_end(&w))
			return result;
	}
	return 0;
}

static int sleep_until(clockid_t clock, const struct timespec *deadline)
{
	if (on_sim_time())
		return sleep_until_sim(sim_deadline(clock, deadline));
	WAIT(clock, REAL(clock_nanosleep)(clock, TIMER_ABSTIME, at, NULL), result == 0)
}

/* A relative sleep lasts its length on the rig's clock too, because C++'s sleep_until is made of one. */
static int sleep_for(const struct timespec *length, struct timespec *rest)
{
	int64_t end = on_sim_time() ? sim_after(length) : rig_now(CLOCK_MONOTONIC) + to_ns(length);
	struct timespec deadline = to_timespec(end);
	int result = sleep_until(CLOCK_MONOTONIC, &deadline);
	if (result == EINTR && rest)
		*rest = to_timespec(fgtime_max_(0, end - rig_now(CLOCK_MONOTONIC)));
	return result;
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *when, struct timespec *rest)
{
	int can_sleep = clock != CLOCK_MONOTONIC_COARSE && clock != CLOCK_REALTIME_COARSE && clock != CLOCK_MONOTONIC_RAW;
	int is_sim_time = flags & TIMER_ABSTIME ? on_sim_time() && is_valid(when) : is_sim_span(when);
	if (!can_sleep || !is_rig_clock(clock) || !(is_finite(when) || is_sim_time))
		return REAL(clock_nanosleep)(clock, flags, when, rest);
	if (!(flags & TIMER_ABSTIME))
		return sleep_for(when, rest);
	if (clock == CLOCK_MONOTONIC && !on_sim_time() && sleep_to_frame(to_ns(when)))
		return 0;
	return sleep_until(clock, when);
}

EXPORT int nanosleep(const struct timespec *length, struct timespec *rest)
{
	int result = clock_nanosleep(CLOCK_MONOTONIC, 0, length, rest);
	if (result == 0)
		return 0;
	errno = result;
	return -1;
}

/* The C library's own sleeps do not call nanosleep by its public name. */
EXPORT int usleep(useconds_t microseconds)
{
	struct timespec length = to_timespec(microseconds * INT64_C(1000));
	return nanosleep(&length, NULL);
}

EXPORT unsigned sleep(unsigned seconds)
{
	struct timespec rest = {.tv_sec = seconds};
	return nanosleep(&rest, &rest) == 0 ? 0 : (unsigned)rest.tv_sec;
}

EXPORT int thrd_sleep(const struct timespec *length, struct timespec *rest)
{
	int error = clock_nanosleep(CLOCK_MONOTONIC, 0, length, rest);
	return error == 0 ? 0 : error == EINTR ? -1 : -2;
}

/* These two take a relative timeout. The one that sim_begin gives is "never" until it is over, which suits them too. */
FIND(sigtimedwait)
EXPORT int sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *length)
{
	if (!is_sim_span(length))
		return REAL(sigtimedwait)(signals, info, length);
	sigset_t theirs = *signals;
	sigdelset(&theirs, SIM_WAKE);
	struct timespec end = to_timespec(sim_after(length)), *deadline = &end;
	WAIT(CLOCK_MONOTONIC, REAL(sigtimedwait)(&theirs, info, for_kernel(&w, at)), result < 0 && errno == EAGAIN)
}

REPLACE(int, semtimedop, (int set, void *operations, size_t count, const struct timespec *length))
{
	if (!is_sim_span(length))
		return NEXT(semtimedop)(set, operations, count, length);
	struct sim_wait w;
	const struct timespec *at = sim_begin(&w, sim_after(length));
	int result = NEXT(semtimedop)(set, operations, count, w.slot ? at : length);
	if (sim_end(&w) && result < 0)
		errno = EAGAIN;
	return result;
}

/* From linux/futex.h, which a minimal C installation lacks. */
enum { FUTEX_WAIT = 0, FUTEX_WAIT_BITSET = 9, FUTEX_COMMAND = 127, FUTEX_CLOCK_REALTIME = 256 };

FIND(syscall)
static long wait_on_futex(const struct wait *w, const long a[6], const struct timespec *at)
{
	if (!is_over(w, at))
		return REAL(syscall)(SYS_futex, a[0], a[1], a[2], at, a[4], a[5]);
	errno = __atomic_load_n((const uint32_t *)a[0], __ATOMIC_ACQUIRE) == (uint32_t)a[2] ? ETIMEDOUT : EAGAIN;
	return -1;
}

/* The C++ and Rust libraries wait on futexes, and some read the clock, through syscall. */
EXPORT long syscall(long number, ...)
{
	long a[6];
	va_list arguments;
	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(arguments, long);
	va_end(arguments);

	if (number == SYS_clock_gettime && is_rig_clock((clockid_t)a[0]))
		return clock_gettime((clockid_t)a[0], (struct timespec *)a[1]);
	if (number == SYS_nanosleep && on_sim_time())
		return nanosleep((const struct timespec *)a[0], (struct timespec *)a[1]);
	if (number == SYS_futex && (a[1] & FUTEX_COMMAND) == FUTEX_WAIT && is_sim_span((void *)a[3])) {
		struct timespec end = to_timespec(sim_after((const struct timespec *)a[3])), *deadline = &end;
		WAIT(CLOCK_MONOTONIC, wait_on_futex(&w, a, at), SETS_ERRNO)
	}
	if (number == SYS_futex && (a[1] & FUTEX_COMMAND) == FUTEX_WAIT_BITSET) {
		const struct timespec *deadline = (const struct timespec *)a[3];
		clockid_t clock = a[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
		WAIT(clock, wait_on_futex(&w, a, at), SETS_ERRNO)
	}
	return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
