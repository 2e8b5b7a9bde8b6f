/* The benchmarks' baseline: hub CLIENTS STEPS. Each client passes one double to its neighbour
 * through a hub, over TCP on loopback, and everyone polls. It prints the seconds that the steps took. */
#define _GNU_SOURCE
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST = 16 };

static double receive(int s)
{
	double value;
	ssize_t got;
	while ((got = recv(s, &value, sizeof value, MSG_DONTWAIT)) < 0)
		sched_yield();
	if (got != sizeof value)
		exit(1);
	return value;
}

static void pass(int s, double value)
{
	if (send(s, &value, sizeof value, 0) != sizeof value)
		exit(1);
}

static int without_delay(int s)
{
	int on = 1;
	setsockopt(s, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	return s;
}

static double seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	int count = argc == 3 ? atoi(argv[1]) : 0, steps = argc == 3 ? atoi(argv[2]) : 0;
	int listener = socket(AF_INET, SOCK_STREAM, 0), clients[MOST];
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	double values[MOST] = {0}, began;
	if (count < 1 || count > MOST || bind(listener, (struct sockaddr *)&address, size) || listen(listener, MOST) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		return 2;
	for (int i = 0; i < count; i++) {
		if (fork() == 0) {
			int s = without_delay(socket(AF_INET, SOCK_STREAM, 0));
			if (connect(s, (struct sockaddr *)&address, size))
				return 1;
			for (int step = 0; step < steps; step++)
				pass(s, receive(s) + 1);
			return 0;
		}
		clients[i] = without_delay(accept(listener, NULL, NULL));
	}
	began = seconds();
	for (int step = 0; step < steps; step++) {
		for (int i = 0; i < count; i++)
			pass(clients[i], values[(i + 1) % count]);
		for (int i = 0; i < count; i++)
			values[i] = receive(clients[i]);
	}
	printf("%f\n", seconds() - began);
	while (wait(NULL) > 0)
		;
	return values[0] != steps;
}
