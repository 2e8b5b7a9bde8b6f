/* Puts the timeouts of poll, select, epoll and sockets on sim time. Otherwise they stay the host's. */
#include "sim.h"

#include <poll.h>
#include <sys/select.h>
#include <sys/socket.h>

/* The body of a function that waits for files until `deadline`. `call` takes `mask`, and no timeout if `waits`, or
 * else one of 0. */
#define POLL(theirs, call) \
	for (;;) { \
		struct sim_wait w; \
		sigset_t own; \
		int waits = sim_begin_masked(&w, deadline, theirs, &own); \
		const sigset_t *mask = waits ? &own : theirs; \
		int result = call; \
		if (!sim_end(&w) || result >= 0 || errno != EINTR) \
			return result; \
	}

static const struct timespec at_once;

static struct timespec milliseconds(int ms)
{
	return to_timespec(ms * INT64_C(1000000));
}

REPLACE(int, ppoll, (struct pollfd *files, nfds_t count, const struct timespec *length, const sigset_t *theirs))
{
	if (!is_sim_span(length))
		return NEXT(ppoll)(files, count, length, theirs);
	int64_t deadline = sim_after(length);
	POLL(theirs, NEXT(ppoll)(files, count, waits ? NULL : &at_once, mask))
}

REPLACE(int, poll, (struct pollfd *files, nfds_t count, int ms))
{
	struct timespec length = milliseconds(ms);
	return on_sim_time() && ms > 0 ? own_ppoll(files, count, &length, NULL) : NEXT(poll)(files, count, ms);
}

/* A program that is built with _FORTIFY_SOURCE calls the functions that end in _chk. */
REPLACE(int, __poll_chk, (struct pollfd *files, nfds_t count, int ms, size_t size))
{
	return count <= size / sizeof *files ? own_poll(files, count, ms) : NEXT(__poll_chk)(files, count, ms, size);
}

REPLACE(int, __ppoll_chk,
        (struct pollfd *files, nfds_t count, const struct timespec *length, const sigset_t *mask, size_t size))
{
	if (count > size / sizeof *files)
		return NEXT(__ppoll_chk)(files, count, length, mask, size);
	return own_ppoll(files, count, length, mask);
}

REPLACE(int, pselect,
        (int count, fd_set *in, fd_set *out, fd_set *other, const struct timespec *length, const sigset_t *theirs))
{
	if (!is_sim_span(length))
		return NEXT(pselect)(count, in, out, other, length, theirs);
	int64_t deadline = sim_after(length);
	POLL(theirs, NEXT(pselect)(count, in, out, other, waits ? NULL : &at_once, mask))
}

/* Linux's select leaves the rest of the time in its timeout. */
REPLACE(int, select, (int count, fd_set *in, fd_set *out, fd_set *other, struct timeval *timeout))
{
	if (!on_sim_time() || !timeout || !fgtime_within_(timeout->tv_sec, 0, NEVER / 2) ||
	    !fgtime_within_(timeout->tv_usec, 0, INT32_MAX))
		return NEXT(select)(count, in, out, other, timeout);
	struct timespec length = to_timespec(timeout->tv_sec * FGTIME_BILLION_ + timeout->tv_usec * 1000);
	int64_t deadline = sim_after(&length);
	int result = own_pselect(count, in, out, other, &length, NULL);
	length = to_timespec(fgtime_max_(0, deadline - sim_now(CLOCK_MONOTONIC)));
	*timeout = (struct timeval){length.tv_sec, length.tv_nsec / 1000};
	return result;
}

REPLACE(int, epoll_pwait, (int epoll, void *events, int count, int ms, const sigset_t *theirs))
{
	if (!on_sim_time() || ms <= 0)
		return NEXT(epoll_pwait)(epoll, events, count, ms, theirs);
	struct timespec length = milliseconds(ms);
	int64_t deadline = sim_after(&length);
	POLL(theirs, NEXT(epoll_pwait)(epoll, events, count, waits ? -1 : 0, mask))
}

REPLACE(int, epoll_wait, (int epoll, void *events, int count, int ms))
{
	return on_sim_time() ? own_epoll_pwait(epoll, events, count, ms, NULL) : NEXT(epoll_wait)(epoll, events, count, ms);
}

REPLACE(int, epoll_pwait2, (int epoll, void *events, int count, const struct timespec *length, const sigset_t *theirs))
{
	if (is_sim_span(length)) {
		int64_t deadline = sim_after(length);
		POLL(theirs, NEXT(epoll_pwait)(epoll, events, count, waits ? -1 : 0, mask))
	}
	if (NEXT(epoll_pwait2))
		return NEXT(epoll_pwait2)(epoll, events, count, length, theirs);
	errno = ENOSYS;
	return -1;
}

/* ---- SO_RCVTIMEO and SO_SNDTIMEO ---- */

/* The kernel rounds a socket's timeout up to its own tick, of 10 ms at most. So the exact ones are kept here. */
enum { KEPT_SOCKETS = 1024, LONGEST_TICK_NS = 10000000 };
static int64_t kept[KEPT_SOCKETS][2];
static int any_timeout;

static int64_t timeval_ns(const struct timeval *t)
{
	return fgtime_within_(t->tv_sec, 0, NEVER) ? t->tv_sec * FGTIME_BILLION_ + t->tv_usec * 1000 : 0;
}

REPLACE(int, setsockopt, (int socket, int level, int option, const void *value, socklen_t size))
{
	int result = NEXT(setsockopt)(socket, level, option, value, size);
	if (result == 0 && level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO) && on_sim_time()) {
		struct timeval timeout;
		memcpy(&timeout, value, sizeof timeout);
		if (socket < KEPT_SOCKETS)
			__atomic_store_n(&kept[socket][option == SO_SNDTIMEO], timeval_ns(&timeout), __ATOMIC_RELAXED);
		__atomic_store_n(&any_timeout, 1, __ATOMIC_RELAXED);
	}
	return result;
}

/* Returns the timeout of a blocking socket, or 0. */
static int64_t timeout_of(int file, int option)
{
	struct timeval timeout;
	socklen_t size = sizeof timeout;
	int64_t rounded = 0, exact = 0;
	if (!__atomic_load_n(&any_timeout, __ATOMIC_RELAXED))
		return 0;
	int saved = errno;
	if (getsockopt(file, SOL_SOCKET, option, &timeout, &size) == 0 && !(fcntl(file, F_GETFL) & O_NONBLOCK))
		rounded = timeval_ns(&timeout);
	errno = saved;
	if (rounded > 0 && file < KEPT_SOCKETS)
		exact = __atomic_load_n(&kept[file][option == SO_SNDTIMEO], __ATOMIC_RELAXED);
	return exact > 0 && llabs(rounded - exact) <= LONGEST_TICK_NS ? exact : rounded;
}

/* Defines a call that receives from a socket named `file`. It is made once there is something to receive. If
 * another thread takes that first, the kernel times the call out on the host's clock, and the wait goes on. */
#define RECEIVE(type, name, parameters, arguments, flags) \
	REPLACE(type, name, parameters) \
	{ \
		int64_t length = (flags) & (MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB) ? 0 : timeout_of(file, SO_RCVTIMEO); \
		if (length == 0) \
			return NEXT(name) arguments; \
		for (int64_t deadline = sim_now(CLOCK_MONOTONIC) + length; is_readable_by(file, deadline);) { \
			type result = NEXT(name) arguments; \
			if (result >= 0 || errno != EAGAIN) \
				return result; \
		} \
		return -1; \
	}

/* Sets errno if it reports false. */
static int is_readable_by(int file, int64_t deadline)
{
	struct timespec left = to_timespec(fgtime_max_(0, deadline - sim_now(CLOCK_MONOTONIC)));
	int ready = own_ppoll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, &left, NULL);
	if (ready == 0)
		errno = EAGAIN;
	return ready > 0;
}

/* Defines a call that sends or connects. The kernel still times it out on the host's clock, and it is then made
 * again. A socket with a timeout is never restarted after a signal, so SIM_WAKE ends the call. */
#define SENDING(type, name, parameters, arguments, flags, timed_out) \
	REPLACE(type, name, parameters) \
	{ \
		int64_t length = (flags) & MSG_DONTWAIT ? 0 : timeout_of(file, SO_SNDTIMEO); \
		if (length == 0) \
			return NEXT(name) arguments; \
		struct sim_wait w; \
		const volatile struct timespec *left = sim_begin(&w, sim_now(CLOCK_MONOTONIC) + length); \
		type result; \
		do \
			result = NEXT(name) arguments; \
		while (result < 0 && (errno == timed_out || errno == EALREADY) && left->tv_sec > 0); \
		if (sim_end(&w) && result < 0 && (errno == EINTR || errno == EALREADY)) \
			errno = timed_out; \
		return result; \
	}

#define SEND(name, parameters, arguments, flags) SENDING(ssize_t, name, parameters, arguments, flags, EAGAIN)

RECEIVE(ssize_t, read, (int file, void *data, size_t size), (file, data, size), 0)
RECEIVE(ssize_t, __read_chk, (int file, void *data, size_t size, size_t room), (file, data, size, room), 0)
RECEIVE(ssize_t, readv, (int file, const void *parts, int count), (file, parts, count), 0)
RECEIVE(ssize_t, recv, (int file, void *data, size_t size, int how), (file, data, size, how), how)
RECEIVE(ssize_t, __recv_chk, (int file, void *data, size_t size, size_t room, int how), (file, data, size, room, how), how)
RECEIVE(ssize_t, recvfrom, (int file, void *data, size_t size, int how, void *from, void *length_of_from),
        (file, data, size, how, from, length_of_from), how)
RECEIVE(ssize_t, __recvfrom_chk,
        (int file, void *data, size_t size, size_t room, int how, void *from, void *length_of_from),
        (file, data, size, room, how, from, length_of_from), how)
RECEIVE(ssize_t, recvmsg, (int file, void *message, int how), (file, message, how), how)
RECEIVE(int, recvmmsg, (int file, void *messages, unsigned count, int how, void *limit),
        (file, messages, count, how, limit), how)
RECEIVE(int, accept, (int file, void *from, void *length_of_from), (file, from, length_of_from), 0)
RECEIVE(int, accept4, (int file, void *from, void *length_of_from, int kind), (file, from, length_of_from, kind), 0)
SEND(write, (int file, const void *data, size_t size), (file, data, size), 0)
SEND(writev, (int file, const void *parts, int count), (file, parts, count), 0)
SEND(send, (int file, const void *data, size_t size, int how), (file, data, size, how), how)
SEND(sendto, (int file, const void *data, size_t size, int how, const void *to, socklen_t length_of_to),
     (file, data, size, how, to, length_of_to), how)
SEND(sendmsg, (int file, const void *message, int how), (file, message, how), how)
SENDING(int, connect, (int file, const void *to, socklen_t length_of_to), (file, to, length_of_to), 0, EINPROGRESS)
