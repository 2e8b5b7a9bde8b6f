/* Arms the second of two signal timers, then a thread timer, and prints which have fired. */
#include <gnu/libc-version.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

static sem_t fired;

static void post(union sigval unused)
{
	(void)unused;
	sem_post(&fired);
}

int main(void)
{
	const struct itimerspec soon = {.it_value.tv_nsec = 10000000};
	timer_t timers[3];
	sigset_t signals;
	siginfo_t info;
	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	for (int i = 0; i < 2; i++) {
		struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = i};
		timer_create(CLOCK_MONOTONIC, &event, &timers[i]);
	}
	if (timer_settime(timers[1], 0, &soon, NULL) != 0 || sigwaitinfo(&signals, &info) < 0)
		return 1;
	sem_init(&fired, 0, 0);
	struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = post};
	timer_create(CLOCK_MONOTONIC, &event, &timers[2]);
	if (timer_settime(timers[2], 0, &soon, NULL) != 0 || sem_wait(&fired) != 0)
		return 1;
	printf("glibc %s: timer %d, then the thread timer\n", gnu_get_libc_version(), info.si_value.sival_int);
	return 0;
}
