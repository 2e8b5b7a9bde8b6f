/* Replaces the functions that take an absolute time. The program computes that time on the rig's clocks, and the
 * kernel waits on the host's, so each deadline is translated back. */
#include "rig.h"

#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>

/* A deadline this late, in seconds, means "never", and would overflow in nanoseconds. */
#define NEVER INT64_C(7000000000)

/* Reports whether a time is valid, and is not "never". */
static int is_finite(const struct timespec *t)
{
	return t && fgtime_within_(t->tv_sec, 0, NEVER) && fgtime_within_(t->tv_nsec, 0, FGTIME_BILLION_ - 1);
}

/* A wait for a deadline of the rig's. */
struct wait {
	clockid_t clock;
	const struct timespec *deadline;
	int64_t left; /* when the wait began; 0 if the deadline is passed on as it is, or has passed */
	struct timespec on_host;
};

/* Returns the deadline to give to the kernel. An invalid one is left for the C library to refuse. */
static const struct timespec *begin(struct wait *w, clockid_t clock, const struct timespec *deadline)
{
	w->clock = clock;
	w->deadline = deadline;
	w->left = 0;
	if (!is_finite(deadline) || !is_rig_clock(clock))
		return deadline;
	int64_t left = to_ns(deadline) - rig_now(clock);
	w->left = fgtime_max_(0, left);
	/* A timer takes 0 as an order to stop. */
	w->on_host = to_timespec(fgtime_max_(1, host_now(clock) + (left > 0 ? host_span(left) : left)));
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

/* Condition variables and timers do not tell their clock. The wall and monotonic clocks are decades apart,
 * so the deadline shows which one it was computed on. */
static clockid_t clock_of(const struct timespec *deadline)
{
	if (!is_rig_clock(CLOCK_REALTIME))
		return CLOCK_REALTIME;
	int64_t halfway = (rig_now(CLOCK_REALTIME) / 2 + rig_now(CLOCK_MONOTONIC) / 2) / FGTIME_BILLION_;
	return deadline->tv_sec >= halfway ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

/* The body of a function that can be called again after a timeout. `call` takes the deadline as `at`. */
#define WAIT(clock, call, timed_out) \
	for (;;) { \
		struct wait w; \
		const struct timespec *at = begin(&w, clock, deadline); \
		__typeof__(call) result = call; \
		if (!(timed_out) || !ended_early(&w)) \
			return result; \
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
	return result == ETIMEDOUT && ended_early(&w) ? 0 : result;
}
#endif

/* Waiting again could miss a signal, so a condition variable reports an early timeout as a spurious wake-up. */
FIND(pthread_cond_timedwait)
EXPORT int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *deadline)
{
	struct wait w;
	int result = REAL(pthread_cond_timedwait)(cond, mutex, begin(&w, clock_of(deadline), deadline));
	return result == ETIMEDOUT && ended_early(&w) ? 0 : result;
}

FIND(cnd_timedwait)
EXPORT int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *deadline)
{
	struct wait w;
	int result = REAL(cnd_timedwait)(cond, mutex, begin(&w, CLOCK_REALTIME, deadline));
	return result == thrd_timedout && ended_early(&w) ? thrd_success : result;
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
	WAIT(CLOCK_REALTIME, REAL(mq_timedsend)(queue, message, size, priority, at), SETS_ERRNO)
}

FIND(mq_timedreceive)
EXPORT ssize_t mq_timedreceive(mqd_t queue, char *message, size_t size, unsigned *priority,
                               const struct timespec *deadline)
{
	WAIT(CLOCK_REALTIME, REAL(mq_timedreceive)(queue, message, size, priority, at), SETS_ERRNO)
}

FIND(clock_nanosleep)
static int sleep_until(clockid_t clock, const struct timespec *deadline)
{
	WAIT(clock, REAL(clock_nanosleep)(clock, TIMER_ABSTIME, at, NULL), result == 0)
}

/* A relative sleep lasts its length on the rig's clock too, because C++'s sleep_until is made of one. */
static int sleep_for(const struct timespec *length, struct timespec *rest)
{
	int64_t end = rig_now(CLOCK_MONOTONIC) + to_ns(length);
	struct timespec deadline = to_timespec(end);
	int result = sleep_until(CLOCK_MONOTONIC, &deadline);
	if (result == EINTR && rest)
		*rest = to_timespec(fgtime_max_(0, end - rig_now(CLOCK_MONOTONIC)));
	return result;
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *when, struct timespec *rest)
{
	if ((clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME) || !is_rig_clock(clock) || !is_finite(when))
		return REAL(clock_nanosleep)(clock, flags, when, rest);
	if (!(flags & TIMER_ABSTIME))
		return sleep_for(when, rest);
	if (clock == CLOCK_MONOTONIC && sleep_to_frame(to_ns(when)))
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

/* Returns a timer's setting on the host's clock. A timer on a clock that is not replaced, such as CLOCK_BOOTTIME,
 * is taken for a monotonic one, and is then off by what the rig's clock has gained on the host's. */
static const struct itimerspec *on_host(int absolute, const struct itimerspec *setting, struct itimerspec *copy)
{
	struct wait w;
	if (!absolute || !setting || (setting->it_value.tv_sec == 0 && setting->it_value.tv_nsec == 0))
		return setting;
	copy->it_interval = setting->it_interval;
	copy->it_value = *begin(&w, clock_of(&setting->it_value), &setting->it_value);
	return copy;
}

FIND(timerfd_settime)
EXPORT int timerfd_settime(int timer, int flags, const struct itimerspec *setting, struct itimerspec *old)
{
	struct itimerspec copy;
	return REAL(timerfd_settime)(timer, flags, on_host(flags & TFD_TIMER_ABSTIME, setting, &copy), old);
}

FIND(timer_settime)
EXPORT int timer_settime(timer_t timer, int flags, const struct itimerspec *setting, struct itimerspec *old)
{
	struct itimerspec copy;
	return REAL(timer_settime)(timer, flags, on_host(flags & TIMER_ABSTIME, setting, &copy), old);
}

/* From linux/futex.h, which a minimal C installation lacks. */
enum { FUTEX_WAIT_BITSET = 9, FUTEX_COMMAND = 127, FUTEX_CLOCK_REALTIME = 256 };

/* The C++ and Rust libraries wait on futexes, and some read the clock, through syscall. */
FIND(syscall)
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
	if (number == SYS_futex && (a[1] & FUTEX_COMMAND) == FUTEX_WAIT_BITSET) {
		const struct timespec *deadline = (const struct timespec *)a[3];
		clockid_t clock = a[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
		WAIT(clock, REAL(syscall)(number, a[0], a[1], a[2], at, a[4], a[5]), SETS_ERRNO)
	}
	return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
