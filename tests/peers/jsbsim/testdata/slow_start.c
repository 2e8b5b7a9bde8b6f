/* Preloaded into JSBSim, this stops it at one point of its start until fgtime has caught up, as a busy
 * machine may. $SLOW names the point. It makes the file $SLOW_ONCE, and does nothing once that exists.
 *
 *   listen     JSBSim takes the connection while it opens its socket, and hangs.
 *   accept     It takes the connection in its first frame.
 *   greeting   It also reads in that frame, when its dt is still 0. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static void await_client(int socket, const char *point)
{
	struct pollfd readable = {.fd = socket, .events = POLLIN};
	if (strcmp(getenv("SLOW"), point) == 0 && open(getenv("SLOW_ONCE"), O_CREAT | O_EXCL, 0600) >= 0)
		poll(&readable, 1, 30000);
}

int listen(int socket, int backlog)
{
	int result = (int)syscall(SYS_listen, socket, backlog);
	await_client(socket, "listen");
	return result;
}

int accept(int socket, __SOCKADDR_ARG address, socklen_t *size)
{
	static int calls;
	struct pollfd readable = {.fd = socket, .events = POLLIN};
	if (++calls == 2 && strcmp(getenv("SLOW"), "listen") != 0)
		poll(&readable, 1, 30000);
	return accept4(socket, address, size, 0);
}

ssize_t send(int socket, const void *data, size_t size, int flags)
{
	ssize_t result = sendto(socket, data, size, flags, NULL, 0);
	if (memmem(data, size, "JSBSim> ", 8))
		await_client(socket, "greeting");
	return result;
}
