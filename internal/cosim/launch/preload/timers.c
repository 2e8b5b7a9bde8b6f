/* Replaces timerfd, POSIX timers and alarm.
 *
 * On the steady clock, an absolute start is translated to the host's clock. On sim time the kernel's timer is never
 * armed. A thread of this library waits for the earliest timer instead, and does what the kernel would. */
#include "sim.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>

/* From linux/futex.h, which a minimal C installation lacks. */
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 };

enum kind { UNUSED, FILE_TIMER, POSIX_TIMER, ALARM };

struct timer {
	enum kind kind;
	intptr_t id; /* the file, or the timer_t */
	int armed, overruns;
	int64_t due, interval;
	struct sigevent event;
};

enum { TIMERS = 1024 };
static struct timer timers[TIMERS];
static int used, has_thread;
static pid_t owner; /* the process whose timers these are */
static char locked;
static uint32_t changes; /* a futex, on which the thread hears of a new setting */

/* The lock is taken with all signals blocked, because a handler may set a timer. */
static void lock(sigset_t *old)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, old);
	while (__atomic_test_and_set(&locked, __ATOMIC_ACQUIRE))
		sched_yield();
}

static void unlock(const sigset_t *old)
{
	__atomic_clear(&locked, __ATOMIC_RELEASE);
	pthread_sigmask(SIG_SETMASK, old, NULL);
}

static struct timer *find(enum kind kind, intptr_t id)
{
	for (int i = 0; i < used; i++)
		if (timers[i].kind == kind && (kind == UNUSED || timers[i].id == id))
			return &timers[i];
	return NULL;
}

/* Returns NULL if the table is full. */
static struct timer *find_or_add(enum kind kind, intptr_t id)
{
	struct timer *t = find(kind, id);
	if (t)
		return t;
	owner = getpid();
	t = find(UNUSED, 0);
	if (!t && used < TIMERS)
		t = &timers[used++];
	if (t)
		*t = (struct timer){.kind = kind, .id = id};
	else
		sim_fail(SIM_TOO_MANY_TIMERS);
	return t;
}

static void forget(enum kind kind, intptr_t id)
{
	sigset_t mask;
	lock(&mask);
	struct timer *t = find(kind, id);
	if (t)
		*t = (struct timer){.kind = UNUSED};
	unlock(&mask);
}

/* A child has no timers of its own. The parent goes on firing the timerfds that they share. */
static void after_fork(void)
{
	used = has_thread = locked = 0;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, after_fork);
}

/* ---- Firing ---- */

/* On sim time a timerfd is an eventfd, which reads alike and can be given its ticks at once. */
static int is_sim_timerfd(int file)
{
	char path[32], target[32] = "";
	int saved = errno;
	snprintf(path, sizeof path, "/proc/thread-self/fd/%d", file);
	int is_one = on_sim_time() && readlink(path, target, sizeof target - 1) > 0 && !strcmp(target, "anon_inode:[eventfd]");
	errno = saved;
	return is_one;
}

static void fire_file(struct timer *t, uint64_t ticks)
{
	if (is_sim_timerfd((int)t->id))
		eventfd_write((int)t->id, ticks);
	else
		t->armed = 0; /* The program has closed it by another call than close. */
}

static void *notify(void *copy)
{
	struct sigevent event = *(struct sigevent *)copy;
	free(copy);
	event.sigev_notify_function(event.sigev_value);
	return NULL;
}

static void fire_posix(struct timer *t, int overruns)
{
	const struct sigevent *event = &t->event;
	if (event->sigev_notify == SIGEV_NONE)
		return;
	if (event->sigev_notify == SIGEV_THREAD) {
		pthread_t thread;
		struct sigevent *copy = malloc(sizeof *copy);
		if (copy && pthread_create(&thread, NULL, notify, memcpy(copy, event, sizeof *copy)) == 0)
			pthread_detach(thread);
		else
			free(copy);
		return;
	}
	/* A timer has one signal pending at most. This thread blocks all signals, so it sees the process's. */
	sigset_t pending;
	sigpending(&pending);
	if (sigismember(&pending, event->sigev_signo) && t->interval > 0) {
		t->overruns += overruns + 1;
		return;
	}
	siginfo_t info = {.si_signo = event->sigev_signo, .si_code = SI_TIMER};
	info.si_overrun = t->overruns = overruns;
	info.si_value = event->sigev_value;
	if (event->sigev_notify == SIGEV_SIGNAL) {
		syscall(SYS_rt_sigqueueinfo, getpid(), info.si_signo, &info);
	} else {
		pid_t thread; /* C libraries name this field differently. It follows sigev_notify. */
		memcpy(&thread, (const char *)event + offsetof(struct sigevent, sigev_notify) + sizeof(int), sizeof thread);
		syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, info.si_signo, &info);
	}
}

static void fire(struct timer *t)
{
	int64_t missed = t->interval > 0 ? (sim_now(CLOCK_MONOTONIC) - t->due) / t->interval : 0;
	t->due += (missed + 1) * t->interval;
	t->armed = t->interval > 0;
	if (t->kind == FILE_TIMER)
		fire_file(t, (uint64_t)missed + 1);
	else if (t->kind == POSIX_TIMER)
		fire_posix(t, (int)fgtime_min_(missed, INT32_MAX / 2));
	else
		kill(getpid(), SIGALRM);
}

static struct timer *earliest(void)
{
	struct timer *first = NULL;
	for (int i = 0; i < used; i++)
		if (timers[i].armed && (!first || timers[i].due < first->due))
			first = &timers[i];
	return first;
}

FIND(syscall)

/* It fires one timer in each turn that fgtime gives it, so the program has dealt with one before the next. */
static void *run_timers(void *unused)
{
	for (int has_turn = 0;;) {
		sigset_t mask;
		lock(&mask);
		struct timer *t = earliest();
		if (has_turn && t && t->due <= sim_now(CLOCK_MONOTONIC)) {
			fire(t);
			t = earliest();
		}
		int64_t due = t ? t->due : INT64_MAX;
		uint32_t seen = changes;
		unlock(&mask);
		struct sim_wait w;
		REAL(syscall)(SYS_futex, &changes, FUTEX_WAIT_PRIVATE, seen, sim_begin_turn(&w, due));
		has_turn = sim_end(&w);
	}
	return unused;
}

/* ---- Setting ---- */

static int is_zero(const struct timespec *t)
{
	return t->tv_sec == 0 && t->tv_nsec == 0;
}

static void get_timer(enum kind kind, intptr_t id, struct itimerspec *setting)
{
	sigset_t mask;
	lock(&mask);
	const struct timer *t = find(kind, id);
	*setting = (struct itimerspec){0};
	if (t && t->armed) {
		setting->it_value = to_timespec(fgtime_max_(1, t->due - sim_now(CLOCK_MONOTONIC)));
		setting->it_interval = to_timespec(t->interval);
	}
	unlock(&mask);
}

static int set_timer(enum kind kind, intptr_t id, int absolute, const struct itimerspec *given, struct itimerspec *old)
{
	if (!given || !is_valid(&given->it_value) || !is_valid(&given->it_interval) || given->it_interval.tv_sec < 0 ||
	    (given->it_value.tv_sec < 0 && !absolute)) {
		errno = EINVAL;
		return -1;
	}
	const struct timespec start = given->it_value, interval = given->it_interval;
	if (old)
		get_timer(kind, id, old);
	sigset_t mask;
	lock(&mask);
	struct timer *t = find_or_add(kind, id);
	if (t) {
		/* A start of 0 stops a timer. But at sim time 0, that is also what a periodic one gets that starts now. */
		t->armed = !is_zero(&start) || (absolute && !is_zero(&interval) && sim_now(CLOCK_MONOTONIC) == 0);
		t->interval = is_finite(&interval) ? to_ns(&interval) : 0;
		t->due = absolute ? sim_deadline(clock_of(&start), &start) : sim_after(&start);
		pthread_t thread;
		if (t->armed && !has_thread)
			has_thread = pthread_create(&thread, NULL, run_timers, NULL) == 0;
		if (t->armed && !has_thread)
			sim_fail(SIM_TOO_MANY_TIMERS);
		changes++;
		syscall(SYS_futex, &changes, FUTEX_WAKE_PRIVATE, 1);
	}
	unlock(&mask);
	return 0;
}

/* Returns a timer's setting on the host's clock. A timer on a clock that is not replaced, such as CLOCK_BOOTTIME,
 * is taken for a monotonic one, and is then off by what the rig's clock has gained on the host's. */
static const struct itimerspec *on_host(int absolute, const struct itimerspec *setting, struct itimerspec *copy)
{
	if (!absolute || !setting || is_zero(&setting->it_value) || !is_finite(&setting->it_value) || on_sim_time() ||
	    !is_rig_clock(CLOCK_MONOTONIC))
		return setting;
	clockid_t clock = clock_of(&setting->it_value);
	copy->it_interval = setting->it_interval;
	copy->it_value = to_timespec(host_deadline(clock, to_ns(&setting->it_value) - rig_now(clock)));
	return copy;
}

/* ---- timerfd ---- */

FIND(timerfd_create)
EXPORT int timerfd_create(int clock, int flags)
{
	int file = REAL(timerfd_create)(clock, flags);
	if (file < 0 || !on_sim_time())
		return file;
	close(file); /* The kernel has checked the arguments. */
	return eventfd(0, flags);
}

FIND(timerfd_settime)
EXPORT int timerfd_settime(int file, int flags, const struct itimerspec *setting, struct itimerspec *old)
{
	struct itimerspec copy;
	if (!on_sim_time() || !is_sim_timerfd(file))
		return REAL(timerfd_settime)(file, flags, on_host(flags & TFD_TIMER_ABSTIME, setting, &copy), old);
	eventfd_t unread;
	if (poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 0) == 1)
		eventfd_read(file, &unread);
	return set_timer(FILE_TIMER, file, flags & TFD_TIMER_ABSTIME, setting, old);
}

FIND(timerfd_gettime)
EXPORT int timerfd_gettime(int file, struct itimerspec *setting)
{
	if (!on_sim_time() || !is_sim_timerfd(file))
		return REAL(timerfd_gettime)(file, setting);
	sim_count_reading();
	get_timer(FILE_TIMER, file, setting);
	return 0;
}

/* After vfork the table is the parent's, and the file is not. */
REPLACE(int, close, (int file))
{
	if (__atomic_load_n(&used, __ATOMIC_RELAXED) > 0 && getpid() == owner)
		forget(FILE_TIMER, file);
	return NEXT(close)(file);
}

/* ---- POSIX timers. One on a CPU-time clock is the kernel's. ---- */

FIND(timer_create)
EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *id)
{
	if (!on_sim_time() || !is_rig_clock(clock))
		return REAL(timer_create)(clock, event, id);
	struct sigevent silent = {.sigev_notify = SIGEV_NONE};
	if (REAL(timer_create)(clock, &silent, id) != 0)
		return -1;
	struct sigevent usual = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM, .sigev_value.sival_ptr = *id};
	sigset_t mask;
	lock(&mask);
	struct timer *t = find_or_add(POSIX_TIMER, (intptr_t)*id);
	if (t)
		t->event = event ? *event : usual;
	unlock(&mask);
	return 0;
}

/* Returns a timer's overruns, or -1 for a timer that is the kernel's. */
static int sim_overruns(timer_t id)
{
	sigset_t mask;
	if (!on_sim_time())
		return -1;
	lock(&mask);
	const struct timer *t = find(POSIX_TIMER, (intptr_t)id);
	int overruns = t ? t->overruns : -1;
	unlock(&mask);
	return overruns;
}

FIND(timer_settime)
EXPORT int timer_settime(timer_t id, int flags, const struct itimerspec *setting, struct itimerspec *old)
{
	struct itimerspec copy;
	if (sim_overruns(id) >= 0)
		return set_timer(POSIX_TIMER, (intptr_t)id, flags & TIMER_ABSTIME, setting, old);
	return REAL(timer_settime)(id, flags, on_host(flags & TIMER_ABSTIME, setting, &copy), old);
}

FIND(timer_gettime)
EXPORT int timer_gettime(timer_t id, struct itimerspec *setting)
{
	if (sim_overruns(id) < 0)
		return REAL(timer_gettime)(id, setting);
	sim_count_reading();
	get_timer(POSIX_TIMER, (intptr_t)id, setting);
	return 0;
}

FIND(timer_getoverrun)
EXPORT int timer_getoverrun(timer_t id)
{
	int overruns = sim_overruns(id);
	return overruns >= 0 ? overruns : REAL(timer_getoverrun)(id);
}

FIND(timer_delete)
EXPORT int timer_delete(timer_t id)
{
	if (on_sim_time())
		forget(POSIX_TIMER, (intptr_t)id);
	return REAL(timer_delete)(id);
}

/* ---- alarm ---- */

static struct timespec from_timeval(struct timeval t)
{
	return (struct timespec){t.tv_sec, fgtime_within_(t.tv_usec, 0, 999999) ? t.tv_usec * 1000 : -1};
}

static struct timeval to_timeval(struct timespec t)
{
	t = to_timespec(to_ns(&t) + (t.tv_sec < NEVER ? 999 : 0)); /* A running timer must not show 0. */
	return (struct timeval){t.tv_sec, t.tv_nsec / 1000};
}

REPLACE(int, getitimer, (int which, struct itimerval *setting))
{
	struct itimerspec now;
	if (which != ITIMER_REAL || !on_sim_time())
		return NEXT(getitimer)(which, setting);
	get_timer(ALARM, 0, &now);
	*setting = (struct itimerval){to_timeval(now.it_interval), to_timeval(now.it_value)};
	return 0;
}

REPLACE(int, setitimer, (int which, const struct itimerval *setting, struct itimerval *old))
{
	struct itimerspec next = {0};
	if (which != ITIMER_REAL || !on_sim_time())
		return NEXT(setitimer)(which, setting, old);
	if (setting)
		next = (struct itimerspec){from_timeval(setting->it_interval), from_timeval(setting->it_value)};
	if (old)
		own_getitimer(which, old);
	return set_timer(ALARM, 0, 0, &next, NULL);
}

REPLACE(unsigned, alarm, (unsigned seconds))
{
	struct itimerval next = {.it_value.tv_sec = seconds}, old;
	if (!on_sim_time())
		return NEXT(alarm)(seconds);
	own_setitimer(ITIMER_REAL, &next, &old);
	return (unsigned)old.it_value.tv_sec + (old.it_value.tv_usec >= (old.it_value.tv_sec > 0 ? 500000 : 1));
}

REPLACE(useconds_t, ualarm, (useconds_t first, useconds_t interval))
{
	struct itimerval next = {{0, interval}, {0, first}}, old;
	if (own_setitimer(ITIMER_REAL, &next, &old) != 0)
		return (useconds_t)-1;
	return (useconds_t)(old.it_value.tv_sec * 1000000 + old.it_value.tv_usec);
}
