/* Makes each kind of timed wait for 7 s, and prints its name and how long it took, in nanoseconds. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static const struct timespec seven = {7, 0};
static sem_t posted;

static int64_t now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static const struct timespec *soon(clockid_t clock)
{
	static struct timespec t;
	clock_gettime(clock, &t);
	t.tv_sec += 7;
	return &t;
}

/* `check` waits, and says whether the result was the one to expect. */
#define WAIT(name, check) \
	do { \
		int64_t began = now(); \
		int right = (check); \
		printf("%s %lld%s\n", name, (long long)(now() - began), right ? "" : " with a wrong result"); \
	} while (0)

static void ignore(int number) { (void)number; }
static void post(union sigval unused) { (void)unused, sem_post(&posted); }
static void *nap(void *unused) { return sleep(7), unused; }

static int exits_well(pid_t child)
{
	int status;
	return waitpid(child, &status, 0) == child && status == 0;
}

static void sleeps(void)
{
	WAIT("sleep", sleep(7) == 0);
	WAIT("usleep", usleep(7000000) == 0);
	WAIT("nanosleep", nanosleep(&seven, NULL) == 0);
	WAIT("thrd_sleep", thrd_sleep(&seven, NULL) == 0);
	WAIT("monotonic", clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, soon(CLOCK_MONOTONIC), NULL) == 0);
	WAIT("wall", clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, soon(CLOCK_REALTIME), NULL) == 0);
	WAIT("boottime", clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, soon(CLOCK_BOOTTIME), NULL) == 0);
	unsigned (*looked_up)(unsigned) = (unsigned (*)(unsigned))dlsym(dlopen("libc.so.6", RTLD_LAZY), "sleep");
	WAIT("dlsym", looked_up(7) == 0);
}

static void polls(void)
{
	struct epoll_event event;
	struct timeval limit = {7, 0};
	int epoll = epoll_create1(0), udp = socket(AF_INET, SOCK_DGRAM, 0), pair[2];
	static char bytes[4096];
	WAIT("poll", poll(NULL, 0, 7000) == 0);
	WAIT("ppoll", ppoll(NULL, 0, &seven, NULL) == 0);
	WAIT("pselect", pselect(0, NULL, NULL, NULL, &seven, NULL) == 0);
	WAIT("epoll_wait", epoll_wait(epoll, &event, 1, 7000) == 0);
	setsockopt(udp, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
	WAIT("recv", recv(udp, bytes, 1, 0) < 0 && errno == EAGAIN);
	WAIT("read", read(udp, bytes, 1) < 0 && errno == EAGAIN);
	socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
	while (send(pair[0], bytes, sizeof bytes, MSG_DONTWAIT) > 0)
		;
	setsockopt(pair[0], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
	WAIT("send", send(pair[0], bytes, sizeof bytes, 0) < 0 && errno == EAGAIN);
	WAIT("select", select(0, NULL, NULL, NULL, &limit) == 0 && limit.tv_sec == 0);
}

static void locks(void)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_cond_t wall = PTHREAD_COND_INITIALIZER, monotonic;
	pthread_condattr_t attributes;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&monotonic, &attributes);
	pthread_mutex_lock(&mutex);
	uint32_t word = 0;
	WAIT("condition", pthread_cond_timedwait(&wall, &mutex, soon(CLOCK_REALTIME)) == ETIMEDOUT);
	WAIT("monotonic-condition", pthread_cond_timedwait(&monotonic, &mutex, soon(CLOCK_MONOTONIC)) == ETIMEDOUT);
	WAIT("clockwait", pthread_cond_clockwait(&wall, &mutex, CLOCK_MONOTONIC, soon(CLOCK_MONOTONIC)) == ETIMEDOUT);
	WAIT("mutex", pthread_mutex_timedlock(&mutex, soon(CLOCK_REALTIME)) == ETIMEDOUT);
	WAIT("semaphore", sem_timedwait(&posted, soon(CLOCK_REALTIME)) < 0 && errno == ETIMEDOUT);
	WAIT("futex", syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &seven) < 0 && errno == ETIMEDOUT);
	WAIT("futex-until",
	     syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, soon(CLOCK_MONOTONIC), NULL, ~0) < 0 && errno == ETIMEDOUT);
}

static void timers(void)
{
	struct itimerspec once = {.it_value = seven}, every_second = {{1, 0}, {1, 0}};
	uint64_t ticks;
	int file = timerfd_create(CLOCK_MONOTONIC, 0);
	WAIT("timerfd", timerfd_settime(file, 0, &once, NULL) == 0 && read(file, &ticks, 8) == 8 && ticks == 1);
	timerfd_settime(file, 0, &every_second, NULL);
	WAIT("timerfd-ticks", usleep(6500000) == 0 && read(file, &ticks, 8) == 8 && ticks == 6 && read(file, &ticks, 8) == 8);
	close(file);

	timer_t timer;
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	WAIT("sigtimedwait", sigtimedwait(&set, NULL, &seven) < 0 && errno == EAGAIN);
	timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}, &timer);
	WAIT("signal-timer", timer_settime(timer, 0, &once, NULL) == 0 && sigwaitinfo(&set, NULL) == SIGUSR1);
	timer_create(CLOCK_REALTIME, &(struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = post}, &timer);
	once.it_value = *soon(CLOCK_REALTIME);
	WAIT("thread-timer", timer_settime(timer, TIMER_ABSTIME, &once, NULL) == 0 && sem_wait(&posted) == 0);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
	WAIT("alarm", alarm(7) == 0 && pause() < 0);
	WAIT("interrupted-sleep", alarm(7) == 0 && sleep(10) == 3);
}

static void children(void)
{
	pthread_t thread;
	pid_t child;
	char *arguments[] = {"sleep", "7", NULL}, *no_variables[] = {NULL};
	WAIT("thread", pthread_create(&thread, NULL, nap, NULL) == 0 && pthread_join(thread, NULL) == 0);
	WAIT("system", system("sleep 3; sleep 4") == 0);
	WAIT("empty-environment", posix_spawnp(&child, "sleep", NULL, NULL, arguments, no_variables) == 0 && exits_well(child));
	if ((child = fork()) == 0)
		_exit((int)sleep(7));
	WAIT("fork", exits_well(child));

	int ends[2];
	char byte;
	if (pipe(ends) == 0 && (child = fork()) == 0) {
		if (setsid() < 0 || fork() != 0)
			_exit(0);
		_exit((int)sleep(7));
	}
	close(ends[1]);
	WAIT("daemon", exits_well(child) && read(ends[0], &byte, 1) == 0);
}

static int spin(void)
{
	for (int64_t end = now() + 7000000000; now() < end;)
		;
	return 1;
}

int main(void)
{
	sem_init(&posted, 0, 0);
	sleeps();
	polls();
	locks();
	timers();
	children();
	WAIT("spin", spin());
	return 0;
}
