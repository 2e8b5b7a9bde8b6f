/* The page of sim time, and a thread's wait on it. */
#include "sim.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>

/* The page's layout is also in simclock/page_linux.go. */
enum { SLOTS = 4096, FREE = 0, CLAIMED = 1 };

struct sim_slot {
	uint64_t ticket; /* FREE, CLAIMED, or a number for this one wait */
	int64_t deadline;
	int64_t tid;
};

struct sim_page {
	int64_t now, epoch;
	uint64_t pid_namespace, tickets;
	struct {
		uint64_t device, inode;
	} outputs[2]; /* the standard output and error that the program was launched with */
	int32_t fgtime_pid, attached, fault, used;
	struct sim_slot slots[SLOTS];
};

static struct sim_page *page;
static int opened;

/* A thread spins if it reads the clock this often at one instant. Ordinary work must not reach the first number,
 * since its thread would lose time. Once a thread has, the second applies, which keeps a spin cheap. */
enum { FIRST_SPIN_READINGS = 100000, SPIN_READINGS = 100, SPIN_NS = 100000 };

static __thread __attribute__((tls_model("initial-exec"))) struct {
	volatile struct timespec timeout;
	volatile unsigned wakes;
	int64_t read_at;
	int readings, has_spun;
} self;

/* What the program has asked for SIM_WAKE. It gets that signal from any sender but fgtime. */
static struct sigaction their_action;

static void on_wake(int number, siginfo_t *info, void *context)
{
	if (info->si_code == SI_TKILL && info->si_pid == page->fgtime_pid) {
		self.timeout.tv_sec = SIM_OVER;
		self.wakes++;
	} else if (their_action.sa_handler == SIG_DFL || their_action.sa_handler == SIG_IGN) {
		return;
	} else if (their_action.sa_flags & SA_SIGINFO) {
		their_action.sa_sigaction(number, info, context);
	} else {
		their_action.sa_handler(number);
	}
}

REPLACE(int, sigaction, (int number, const struct sigaction *action, struct sigaction *old))
{
	if (number != SIM_WAKE || !on_sim_time())
		return NEXT(sigaction)(number, action, old);
	struct sigaction before = their_action;
	if (action)
		their_action = *action;
	if (old)
		*old = before;
	return 0;
}

#define SIGNAL(name) \
	REPLACE(sighandler_t, name, (int number, sighandler_t handler)) \
	{ \
		struct sigaction action = {.sa_handler = handler}; \
		if (number != SIM_WAKE || !on_sim_time()) \
			return NEXT(name)(number, handler); \
		own_sigaction(number, &action, &action); \
		return action.sa_handler; \
	}

SIGNAL(signal)
SIGNAL(__sysv_signal)

/* A program that cannot have sim time ends, rather than run on the machine's clocks. */
__attribute__((constructor(102))) static void open_page(void)
{
	const char *path = getenv("FGTIME_SIM_PAGE");
	if (__atomic_exchange_n(&opened, 1, __ATOMIC_ACQ_REL) || !path)
		return;
	int saved = errno;
	int file = open(path, O_RDWR | O_CLOEXEC);
	void *mapped = file < 0 ? MAP_FAILED : mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (mapped == MAP_FAILED) {
		fprintf(stderr, "fgtime: no sim time for %s: %s: %s\n", program_invocation_name, path, strerror(errno));
		_exit(126);
	}
	close(file);
	__atomic_store_n(&page, mapped, __ATOMIC_RELEASE);
	struct sigaction action = {.sa_sigaction = on_wake, .sa_flags = SA_SIGINFO | SA_RESTART};
	NEXT(sigaction)(SIM_WAKE, &action, &their_action);
	struct stat info;
	if (stat("/proc/self/ns/pid", &info) == 0 && info.st_ino != page->pid_namespace)
		sim_fail(SIM_OTHER_NAMESPACE);
	for (int i = 0; i < 2 && !page->attached; i++) {
		if (fstat(STDOUT_FILENO + i, &info) == 0) {
			page->outputs[i].device = info.st_dev;
			page->outputs[i].inode = info.st_ino;
		}
	}
	__atomic_store_n(&page->attached, 1, __ATOMIC_RELEASE);
	errno = saved;
}

int on_sim_time(void)
{
	if (!__atomic_load_n(&opened, __ATOMIC_ACQUIRE))
		open_page();
	return __atomic_load_n(&page, __ATOMIC_ACQUIRE) != NULL;
}

void sim_fail(enum sim_fault fault)
{
	__atomic_store_n(&page->fault, fault, __ATOMIC_RELEASE);
}

static int64_t zero_of(clockid_t clock)
{
	return is_wall_clock(clock) ? __atomic_load_n(&page->epoch, __ATOMIC_ACQUIRE) : 0;
}

int64_t sim_now(clockid_t clock)
{
	return __atomic_load_n(&page->now, __ATOMIC_ACQUIRE) + zero_of(clock);
}

int64_t sim_deadline(clockid_t clock, const struct timespec *time)
{
	int64_t deadline;
	if (time->tv_sec < -NEVER)
		return 0;
	if (time->tv_sec > NEVER || __builtin_sub_overflow(to_ns(time), zero_of(clock), &deadline))
		return time->tv_sec < 0 ? 0 : INT64_MAX;
	return deadline;
}

int is_sim_span(const struct timespec *span)
{
	return on_sim_time() && is_valid(span) && span->tv_sec >= 0;
}

int64_t sim_after(const struct timespec *span)
{
	return span->tv_sec > NEVER ? INT64_MAX : sim_now(CLOCK_MONOTONIC) + to_ns(span);
}

void sim_count_reading(void)
{
	int64_t now = sim_now(CLOCK_MONOTONIC);
	self.readings = now == self.read_at ? self.readings + 1 : 0;
	self.read_at = now;
	if (self.readings < (self.has_spun ? SPIN_READINGS : FIRST_SPIN_READINGS))
		return;
	struct timespec until = to_timespec(now + SPIN_NS);
	int cancels;
	self.has_spun = 1;
	self.readings = 0;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancels); /* Reading a clock is no cancellation point. */
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	pthread_setcancelstate(cancels, NULL);
}

static struct sim_slot *claim_slot(void)
{
	for (int32_t i = 0; i < SLOTS; i++) {
		uint64_t free = FREE;
		uint64_t *ticket = &page->slots[i].ticket;
		if (__atomic_load_n(ticket, __ATOMIC_RELAXED) != FREE ||
		    !__atomic_compare_exchange_n(ticket, &free, CLAIMED, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
			continue;
		int32_t used = __atomic_load_n(&page->used, __ATOMIC_RELAXED);
		while (used <= i && !__atomic_compare_exchange_n(&page->used, &used, i + 1, 1, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
			;
		return &page->slots[i];
	}
	sim_fail(SIM_TOO_MANY_WAITS);
	return NULL;
}

static void mask_wake(int how, sigset_t *old)
{
	sigset_t wake;
	sigemptyset(&wake);
	sigaddset(&wake, SIM_WAKE);
	pthread_sigmask(how, &wake, old);
}

static void enter(struct sim_wait *w, int64_t deadline, int how)
{
	mask_wake(how, &w->mask);
	w->masked = sigismember(&w->mask, SIM_WAKE) != (how == SIG_BLOCK);
	w->deadline = deadline;
	w->wakes = self.wakes;
	self.timeout.tv_sec = NEVER;
	self.readings = 0;
	w->slot = claim_slot();
	if (!w->slot)
		return;
	w->ticket = __atomic_add_fetch(&page->tickets, 1, __ATOMIC_RELAXED) + CLAIMED;
	w->slot->deadline = deadline;
	w->slot->tid = syscall(SYS_gettid);
	__atomic_store_n(&w->slot->ticket, w->ticket, __ATOMIC_RELEASE);
}

const struct timespec *sim_begin_turn(struct sim_wait *w, int64_t deadline)
{
	enter(w, deadline, SIG_UNBLOCK);
	return (const struct timespec *)&self.timeout;
}

const struct timespec *sim_begin(struct sim_wait *w, int64_t deadline)
{
	static const struct timespec passed = {.tv_sec = SIM_OVER};
	w->slot = NULL;
	return deadline <= sim_now(CLOCK_MONOTONIC) ? &passed : sim_begin_turn(w, deadline);
}

int sim_begin_masked(struct sim_wait *w, int64_t deadline, const sigset_t *theirs, sigset_t *mask)
{
	w->slot = NULL;
	if (deadline <= sim_now(CLOCK_MONOTONIC))
		return 0;
	enter(w, deadline, SIG_BLOCK);
	*mask = theirs ? *theirs : w->mask;
	sigdelset(mask, SIM_WAKE);
	return 1;
}

int sim_end(struct sim_wait *w)
{
	if (!w->slot)
		return 0;
	int saved = errno;
	int taken = !__atomic_compare_exchange_n(&w->slot->ticket, &w->ticket, FREE, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
	if (taken && self.wakes == w->wakes) {
		/* Something else ended the wait just as fgtime did. The signal must not interrupt a later call. */
		mask_wake(SIG_UNBLOCK, NULL);
		for (int tries = 0; tries < 100000 && self.wakes == w->wakes; tries++)
			sched_yield();
		w->masked = 1;
	}
	if (w->masked)
		pthread_sigmask(SIG_SETMASK, &w->mask, NULL);
	errno = saved;
	/* If this wait was in a signal handler, the one that it interrupted must begin again. */
	self.timeout.tv_sec = SIM_OVER;
	return self.wakes++ != w->wakes;
}
