/* fgtime_participant.h: join an fgtime session as a stepped participant.
 *
 * One header for C99 and C++, on Linux, macOS and Windows (link ws2_32). With a strict
 * -std=c99, include it first or define _POSIX_C_SOURCE as 200809L. See docs/participants.md.
 *
 *     static fgtime_participant p;
 *     fgtime_join(&p, "5600", "name=controller period=4 get=/demo/position set=/demo/force");
 *     while (fgtime_next(&p) > FGTIME_END) {
 *         if (p.event == FGTIME_STEP) {
 *             fgtime_put_number(&p, 1 - fgtime_get_number(&p, 0));
 *             fgtime_done(&p);
 *         }
 *     }
 *     fgtime_leave(&p);
 *
 * The first failure sticks: later calls return FGTIME_FAILED, and p.error says why.
 * One thread at a time may use a participant. Names that end in _ are private.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef FGTIME_PARTICIPANT_H
#define FGTIME_PARTICIPANT_H

#if defined(__linux__) && defined(__STRICT_ANSI__) && !defined(_POSIX_C_SOURCE) && !defined(_GNU_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#ifdef _MSC_VER
#pragma comment(lib, "ws2_32")
#endif
typedef SOCKET fgtime_socket_;
#else
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
typedef int fgtime_socket_;
#endif

#include <errno.h>
#include <locale.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What fgtime_next found. */
enum {
	FGTIME_FAILED = -1, /* see error */
	FGTIME_END = 0,     /* the session has ended, at model step `step` */
	FGTIME_STEP = 1,    /* advance from `sim` by `dt`, put each output, and call fgtime_done */
	FGTIME_RESET = 2    /* run number `run` starts at `sim`; no answer is due */
};

/* The protocol's limits. */
enum { FGTIME_MAX_VALUES = 256, FGTIME_MAX_LINE = 65536 };

/* What polling has lost lately, and until when it rests. Times are in nanoseconds. */
typedef struct {
	int64_t lost, rest_until;
} fgtime_poller_;

/* A participant takes about 130 KiB. */
typedef struct fgtime_participant {
	int event;       /* the last result of fgtime_next */
	int64_t step;    /* the model step that is granted */
	double sim, dt;  /* seconds; dt is known from fgtime_join on */
	int64_t tick;    /* the newest frame's tick, */
	int64_t grid_ns; /* and its Unix time */
	int64_t run;     /* from the last reset; 0 before any */
	int64_t period;  /* model steps in one grant */
	int inputs;      /* the number of values in the grant */
	char unset[256]; /* inputs that had no value at the join, separated by commas */
	char error[512];

	fgtime_socket_ socket_;
	int connected_, polls_;
	int64_t busy_rest_, busy_until_;
	fgtime_poller_ after_answer_, before_frame_;
	int64_t due_, margin_; /* when the next frame's grant should come, and how early to be awake */
	char *words_[6 + FGTIME_MAX_VALUES];
	size_t in_used_, in_taken_, out_used_;
	char in_[FGTIME_MAX_LINE], out_[FGTIME_MAX_LINE];
} fgtime_participant;

static inline int fgtime_fail_(fgtime_participant *p, const char *what, const char *detail)
{
	if (p->error[0] == '\0')
		snprintf(p->error, sizeof p->error, "%.100s%.400s", what, detail);
	p->event = FGTIME_FAILED;
	return FGTIME_FAILED;
}

static inline void fgtime_close_socket_(fgtime_socket_ s)
{
#ifdef _WIN32
	closesocket(s);
#else
	close(s);
#endif
}

static inline int fgtime_interrupted_(void)
{
#ifdef _WIN32
	return 0;
#else
	return errno == EINTR;
#endif
}

static inline void fgtime_try_address_(fgtime_participant *p, const struct addrinfo *address)
{
	int on = 1;
	fgtime_socket_ s = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
	if (s == (fgtime_socket_)-1)
		return;
	if (connect(s, address->ai_addr, (socklen_t)address->ai_addrlen) != 0) {
		fgtime_close_socket_(s);
		return;
	}
	setsockopt(s, IPPROTO_TCP, TCP_NODELAY, (const char *)&on, sizeof on);
#ifdef SO_NOSIGPIPE
	setsockopt(s, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
#ifndef _WIN32
	fcntl(s, F_SETFD, FD_CLOEXEC);
#endif
	p->socket_ = s;
	p->connected_ = 1;
}

static inline int fgtime_dial_(fgtime_participant *p, const char *address)
{
	char host[256] = "127.0.0.1";
	const char *colon = strrchr(address, ':');
	const char *port = colon ? colon + 1 : address;
	struct addrinfo hints, *found, *each;
	char *end;
	long number = strtol(port, &end, 10);

	if (*end != '\0' || number < 1 || number > 65535)
		return fgtime_fail_(p, "not PORT or HOST:PORT: ", address);
	if (colon && colon > address) {
		int brackets = address[0] == '[' && colon[-1] == ']';
		snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
	}
	memset(&hints, 0, sizeof hints);
	hints.ai_socktype = SOCK_STREAM;
	if (getaddrinfo(host, port, &hints, &found) != 0)
		return fgtime_fail_(p, "cannot find the host ", host);
	for (each = found; each && !p->connected_; each = each->ai_next)
		fgtime_try_address_(p, each);
	freeaddrinfo(found);
	return p->connected_ ? 0 : fgtime_fail_(p, "cannot connect to ", address);
}

static inline int fgtime_send_(fgtime_participant *p, const char *text, size_t length)
{
#ifdef MSG_NOSIGNAL
	const int flags = MSG_NOSIGNAL;
#else
	const int flags = 0;
#endif
	while (length > 0) {
		long sent = (long)send(p->socket_, text, (unsigned short)(length < 32768 ? length : 32768), flags);
		if (sent < 0 && fgtime_interrupted_())
			continue;
		if (sent <= 0)
			return FGTIME_FAILED;
		text += sent;
		length -= (size_t)sent;
	}
	return 0;
}

static inline int fgtime_append_(fgtime_participant *p, const char *text)
{
	size_t length = strlen(text);
	if (p->error[0] != '\0')
		return FGTIME_FAILED;
	if (length > sizeof p->out_ - p->out_used_)
		return fgtime_fail_(p, "a line to send is over 64 KiB", "");
	memcpy(p->out_ + p->out_used_, text, length);
	p->out_used_ += length;
	return 0;
}

/* Sends the line that was appended. If the session has closed the connection, the next read tells why. */
static inline int fgtime_flush_(fgtime_participant *p)
{
	if (fgtime_append_(p, "\n") != 0)
		return FGTIME_FAILED;
	fgtime_send_(p, p->out_, p->out_used_);
	p->out_used_ = 0;
	return 0;
}

/* Waking a sleeping core takes longer than a small model's step. So on Linux a participant polls for a moment
 * when a grant is about to come: after its own answer, and at the next frame. `fgtime run --wait eco` turns that off. */
#if defined(__linux__) && defined(CLOCK_MONOTONIC)
static inline int64_t fgtime_monotonic_(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Reports whether there is something to read within that time. Polls rest where they fail, as on a busy machine. */
static inline int fgtime_poll_(fgtime_participant *p, fgtime_poller_ *poller, int64_t longest)
{
	const int64_t gain = 20000, reserve = 5000000, rest_factor = 50, longest_rest = 1000000000;
	const int64_t lost_core = 1000000, busy_factor = 8, longest_busy_rest = 5000000000;
	int64_t start = fgtime_monotonic_(), now = start;
	struct pollfd wanted = {0, POLLIN, 0};
	wanted.fd = p->socket_;
	if (start < poller->rest_until)
		return 0;
	for (; now - start <= longest; now = fgtime_monotonic_()) {
		if (poll(&wanted, 1, 0) > 0) {
			poller->lost = poller->lost > gain ? poller->lost - gain : 0;
			if (poller->lost == 0)
				p->busy_rest_ = 0;
			return 1;
		}
		sched_yield();
	}
	poller->lost += now - start;
	if (poller->lost > reserve) {
		int64_t rest = rest_factor * (poller->lost - reserve);
		rest = rest < longest_rest ? rest : longest_rest;
		if (now - start > lost_core) { /* Another program had the core, so each rest is longer than the last. */
			rest = rest > busy_factor * p->busy_rest_ ? rest : busy_factor * p->busy_rest_;
			rest = p->busy_rest_ = rest < longest_busy_rest ? rest : longest_busy_rest;
			p->busy_until_ = now + p->busy_rest_;
		}
		poller->rest_until = now + rest;
		poller->lost = reserve;
	}
	return 0;
}

static inline void fgtime_stay_awake_(fgtime_participant *p)
{
	const int64_t patience = 200000, margin = p->margin_;
	int64_t left;
	if (!p->polls_ || fgtime_monotonic_() < p->busy_until_)
		return;
	if (fgtime_poll_(p, &p->after_answer_, patience) || margin <= 0 || p->socket_ >= FD_SETSIZE)
		return;
	left = p->due_ - margin - fgtime_monotonic_();
	if (left > 0) {
		struct timespec nap = {0, 0};
		fd_set wanted;
		FD_ZERO(&wanted);
		FD_SET(p->socket_, &wanted);
		nap.tv_nsec = (long)left;
		if (pselect(p->socket_ + 1, &wanted, NULL, NULL, &nap, NULL) != 0)
			return;
	}
	p->margin_ = 0;
	if (left > -2 * margin)
		fgtime_poll_(p, &p->before_frame_, margin + margin / 2);
}

/* Notes a grant that has come gap nanoseconds of the session's clock after the last. */
static inline void fgtime_beat_(fgtime_participant *p, int64_t gap)
{
	const int64_t share = 16, longest = 600000;
	if (gap == 0 || gap >= 1000000000)
		return;
	p->due_ = fgtime_monotonic_() + gap;
	p->margin_ = gap / share < longest ? gap / share : longest;
}
#else
static inline void fgtime_stay_awake_(fgtime_participant *p)
{
	(void)p;
}

static inline void fgtime_beat_(fgtime_participant *p, int64_t gap)
{
	(void)p;
	(void)gap;
}
#endif

/* Returns the next line, or NULL after a failure. */
static inline char *fgtime_read_line_(fgtime_participant *p)
{
	p->in_used_ -= p->in_taken_;
	memmove(p->in_, p->in_ + p->in_taken_, p->in_used_);
	p->in_taken_ = 0;
	while (p->error[0] == '\0') {
		char *end = (char *)memchr(p->in_, '\n', p->in_used_);
		size_t room = sizeof p->in_ - p->in_used_;
		long got;
		if (end) {
			*end = '\0';
			p->in_taken_ = (size_t)(end - p->in_) + 1;
			return p->in_;
		}
		if (room == 0) {
			fgtime_fail_(p, "a line from the session is over 64 KiB", "");
			break;
		}
		fgtime_stay_awake_(p);
		got = (long)recv(p->socket_, p->in_ + p->in_used_, (unsigned short)(room < 32768 ? room : 32768), 0);
		if (got > 0)
			p->in_used_ += (size_t)got;
		else if (got == 0 || !fgtime_interrupted_())
			fgtime_fail_(p, "the connection closed before the session's end", "");
	}
	return NULL;
}

/* Splits the next line that is not blank into words_, and returns their number or FGTIME_FAILED. */
static inline int fgtime_read_words_(fgtime_participant *p)
{
	int count = 0;
	p->inputs = 0;
	while (count == 0) {
		char *at = fgtime_read_line_(p);
		if (!at)
			return FGTIME_FAILED;
		if (strncmp(at, "error ", 6) == 0)
			return fgtime_fail_(p, "the session refused: ", at + 6);
		at += strspn(at, " \r");
		while (*at != '\0' && count < 6 + FGTIME_MAX_VALUES) {
			char *end = at + strcspn(at, " \r");
			p->words_[count++] = at;
			at = end + strspn(end, " \r");
			*end = '\0';
		}
	}
	return count;
}

/* The protocol's decimal mark is a point, whatever the program's locale is. */
static inline double fgtime_parse_number_(const char *word)
{
	char local[400];
	const char *point = strchr(word, '.');
	const char *mark = localeconv()->decimal_point;
	if (!point || strcmp(mark, ".") == 0)
		return strtod(word, NULL);
	snprintf(local, sizeof local, "%.*s%s%s", (int)(point - word), word, mark, point + 1);
	return strtod(local, NULL);
}

/* Connects to address, which is PORT or HOST:PORT, and joins with the keys of the protocol's join line, such as
 * "name=spring period=2 get=/a,/b set=/c". It returns 0 or FGTIME_FAILED. Call fgtime_leave in either case. */
static inline int fgtime_join(fgtime_participant *p, const char *address, const char *keys)
{
	int count, i;
#ifdef _WIN32
	WSADATA winsock;
	WSAStartup(MAKEWORD(2, 2), &winsock);
#endif
	memset(p, 0, sizeof *p);
	if (strpbrk(keys, "\r\n"))
		return fgtime_fail_(p, "the keys of a join must be on one line", "");
	if (fgtime_dial_(p, address) != 0)
		return FGTIME_FAILED;
	fgtime_append_(p, "join 1 ");
	fgtime_append_(p, keys);
	fgtime_flush_(p);
	count = fgtime_read_words_(p);
	if (count < 0 || strcmp(p->words_[0], "welcome") != 0)
		return fgtime_fail_(p, "no participants' port answers at ", address);
	p->polls_ = 1;
	for (i = 2; i < count; i++) {
		const char *word = p->words_[i];
		if (strncmp(word, "dt=", 3) == 0)
			p->dt = fgtime_parse_number_(word + 3);
		else if (strncmp(word, "period=", 7) == 0)
			p->period = strtoll(word + 7, NULL, 10);
		else if (strcmp(word, "wait=eco") == 0)
			p->polls_ = 0;
		else if (strncmp(word, "unset=", 6) == 0)
			snprintf(p->unset, sizeof p->unset, "%.255s", word + 6);
	}
	return 0;
}

/* Waits for the next step, reset or end, and skips any other kind of line. */
static inline int fgtime_next(fgtime_participant *p)
{
	char **words = p->words_;
	int64_t last_ns = p->grid_ns;
	for (;;) {
		int count = fgtime_read_words_(p);
		if (count < 0)
			return FGTIME_FAILED;
		if (strcmp(words[0], "step") == 0) {
			if (count < 6)
				break;
			p->event = FGTIME_STEP;
			p->step = strtoll(words[1], NULL, 10);
			p->sim = fgtime_parse_number_(words[2]);
			p->dt = fgtime_parse_number_(words[3]);
			p->tick = strtoll(words[4], NULL, 10);
			p->grid_ns = strtoll(words[5], NULL, 10);
			if (last_ns > 0 && p->grid_ns >= last_ns)
				fgtime_beat_(p, p->grid_ns - last_ns);
			p->inputs = count - 6;
			p->out_used_ = 0;
			fgtime_append_(p, "done ");
			fgtime_append_(p, words[1]);
			return p->event;
		}
		if (strcmp(words[0], "reset") == 0) {
			if (count < 3)
				break;
			p->event = FGTIME_RESET;
			p->run = strtoll(words[1], NULL, 10);
			p->sim = fgtime_parse_number_(words[2]);
			return p->event;
		}
		if (strcmp(words[0], "end") == 0) {
			if (count < 2)
				break;
			p->event = FGTIME_END;
			p->step = strtoll(words[1], NULL, 10);
			return p->event;
		}
	}
	return fgtime_fail_(p, "too few words in a line that starts with ", words[0]);
}

static inline const char *fgtime_input_(fgtime_participant *p, int index)
{
	if (index >= 0 && index < p->inputs)
		return p->words_[6 + index];
	fgtime_fail_(p, "an input's index is outside the paths of get=", "");
	return "";
}

/* Returns the granted step's input for path number index of get=, counting from 0. Text gives 0. */
static inline double fgtime_get_number(fgtime_participant *p, int index)
{
	return fgtime_parse_number_(fgtime_input_(p, index));
}

/* Writes that input as text, cut to size bytes with the final NUL, and returns text. */
static inline char *fgtime_get_text(fgtime_participant *p, int index, char *text, size_t size)
{
	const char *at = fgtime_input_(p, index);
	size_t used = 0;
	for (; *at != '\0' && used + 1 < size; at++) {
		if (*at == '%' && at[1] != '\0' && at[2] != '\0') {
			char digits[3] = {at[1], at[2], '\0'};
			text[used++] = (char)strtol(digits, NULL, 16);
			at += 2;
		} else if (*at != '"') {
			text[used++] = *at;
		}
	}
	if (size > 0)
		text[used] = '\0';
	return text;
}

/* Each fgtime_put adds the output for the next path of set=. */
static inline int fgtime_put_number(fgtime_participant *p, double value)
{
	char word[48];
	const char *mark = localeconv()->decimal_point;
	char *at;
	if (value != value)
		return fgtime_append_(p, " nan");
	snprintf(word, sizeof word, " %.17g", value);
	at = strstr(word, mark);
	if (at) {
		const char *fraction = at + strlen(mark);
		*at = '.';
		memmove(at + 1, fraction, strlen(fraction) + 1);
	}
	return fgtime_append_(p, word);
}

static inline int fgtime_put_bool(fgtime_participant *p, int value)
{
	return fgtime_append_(p, value ? " true" : " false");
}

static inline int fgtime_put_text(fgtime_participant *p, const char *text)
{
	fgtime_append_(p, " \"");
	for (; *text != '\0'; text++) {
		unsigned char c = (unsigned char)*text;
		char piece[4] = {*text, '\0', '\0', '\0'};
		if (c <= ' ' || c > '~' || c == '"' || c == '%')
			snprintf(piece, sizeof piece, "%%%02X", (unsigned)c);
		fgtime_append_(p, piece);
	}
	return fgtime_append_(p, "\"");
}

static inline int fgtime_put_unchanged(fgtime_participant *p)
{
	return fgtime_append_(p, " -");
}

/* Answers the granted step with the outputs that were put. */
static inline int fgtime_done(fgtime_participant *p)
{
	if (p->event != FGTIME_STEP || p->out_used_ == 0)
		return fgtime_fail_(p, "fgtime_done was called with no step to answer", "");
	return fgtime_flush_(p);
}

/* Leaves the session and closes the connection. Call it once for each fgtime_join.
 * After a failure it only closes, so that the rig counts the model as lost and does not run on without it. */
static inline void fgtime_leave(fgtime_participant *p)
{
	if (p->connected_) {
		if (p->event != FGTIME_FAILED)
			fgtime_send_(p, "leave\n", 6);
		fgtime_close_socket_(p->socket_);
		p->connected_ = 0;
	}
#ifdef _WIN32
	WSACleanup();
#endif
}

#endif
