/* A controller that pulls spring.py's mass to position 1, on every fourth model
 * step. See docs/participants.md.
 *
 * build: cc -o controller controller.c
 * usage: controller HOST PORT
 */
#define _POSIX_C_SOURCE 200809L
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int dial(const char *host, const char *port)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
	int fd = -1, on = 1;

	if (getaddrinfo(host, port, &hints, &found) != 0)
		return -1;
	for (struct addrinfo *a = found; a && fd < 0; a = a->ai_next) {
		fd = socket(a->ai_family, a->ai_socktype, a->ai_protocol);
		if (fd >= 0 && connect(fd, a->ai_addr, a->ai_addrlen) != 0) {
			close(fd);
			fd = -1;
		}
	}
	freeaddrinfo(found);
	if (fd >= 0)
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	return fd;
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: controller HOST PORT\n", stderr);
		return 2;
	}
	int fd = dial(argv[1], argv[2]);
	FILE *in = fd < 0 ? NULL : fdopen(fd, "r");
	if (!in) {
		fprintf(stderr, "cannot connect to %s port %s\n", argv[1], argv[2]);
		return 1;
	}
	dprintf(fd, "join 1 name=controller period=4 get=/demo/position,/demo/velocity set=/demo/force\n");

	char line[1024];
	long long step;
	double dt, position, velocity, integral = 0, force = 0;
	while (fgets(line, sizeof line, in)) {
		/* The skipped fields are sim time, the tick and its instant. */
		if (sscanf(line, "step %lld %*s %lf %*s %*s %lf %lf", &step, &dt, &position, &velocity) == 4) {
			integral += (1 - position) * dt;
			force = 8 * (1 - position) + 8 * integral - 5 * velocity;
			dprintf(fd, "done %lld %.17g\n", step, force);
		} else if (sscanf(line, "end %lld", &step) == 1) {
			printf("step %lld: force %.17g\n", step, force);
			return 0;
		} else if (strncmp(line, "step ", 5) == 0 || strncmp(line, "error ", 6) == 0) {
			fputs(line, stderr);
			return 1;
		}
	}
	fputs("the connection closed before the run's end\n", stderr);
	return 1;
}
