/* Tells fgtime of each program that this one starts, so that it can name one that would keep the machine's clocks.
 *
 * A note goes to the pipe that FGTIME_EXEC_PIPE names. It is "+", or "-" if the new program's environment lacks
 * this library or its page, then the program's path, and then a zero byte. This may run after vfork.
 *
 * On sim time, what the new environment lacks is put back, since a child on the machine's clocks would be wrong. */
#include "sim.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#define LIBRARY "libfgtime-preload.so"
#define PRELOAD "LD_PRELOAD="
#define PIPE "FGTIME_EXEC_PIPE"
#define SIM_PAGE "FGTIME_SIM_PAGE"

/* These are copies, because the program may change its own environment. */
static char pipe_variable[PATH_MAX], page_variable[PATH_MAX];
static const char *const pipe_path = pipe_variable + sizeof PIPE;
static const char *library_path = LIBRARY;

__attribute__((constructor)) static void read_environment(void)
{
	const char *pipe = getenv(PIPE), *page = getenv(SIM_PAGE);
	snprintf(pipe_variable, sizeof pipe_variable, PIPE "=%s", pipe ? pipe : "");
	snprintf(page_variable, sizeof page_variable, SIM_PAGE "=%s", page ? page : "");
	Dl_info self;
	if (dladdr(pipe_variable, &self))
		library_path = self.dli_fname;
}

static int has_variable(char *const *variables, const char *start, const char *part)
{
	for (; variables && *variables; variables++)
		if (strncmp(*variables, start, strlen(start)) == 0 && strstr(*variables, part))
			return 1;
	return 0;
}

/* Notes folder/file, and reports whether that is a program. An empty folder is the working directory. */
static int note_file(const char *folder, size_t folder_size, const char *file, char *const *variables)
{
	char note[PIPE_BUF], working[PATH_MAX / 2] = "";
	struct stat info;
	if ((folder_size > 0 ? folder : file)[0] != '/' && !getcwd(working, sizeof working))
		return 0;
	int keeps = has_variable(variables, PRELOAD, LIBRARY) &&
	            has_variable(variables, on_sim_time() ? SIM_PAGE "=" : "FGTIME_PAGE=", "/");
	int size = snprintf(note, sizeof note, "%c%s/%.*s/%s", keeps ? '+' : '-', working, (int)folder_size, folder, file);
	if (size >= (int)sizeof note || stat(note + 1, &info) != 0 || !S_ISREG(info.st_mode) || access(note + 1, X_OK) != 0)
		return 0;
	/* Opened for reading too, the pipe raises no SIGPIPE once fgtime has gone. */
	int pipe = open(pipe_path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (pipe >= 0) {
		ssize_t written = write(pipe, note, (size_t)size + 1);
		(void)written; /* The pipe is full only if nobody reads it. */
		close(pipe);
	}
	return 1;
}

static void note_path(const char *path, char *const *variables)
{
	if (pipe_path[0] != '\0' && path)
		note_file("", 0, path, variables);
}

/* Notes a program that is looked for on the PATH. */
static void note_command(const char *command, char *const *variables)
{
	const char *folders = getenv("PATH");
	if (pipe_path[0] == '\0' || !command || strchr(command, '/')) {
		note_path(command, variables);
		return;
	}
	for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
		size_t size = strcspn(folders, ":");
		if (note_file(folders, size, command, variables) || folders[size] == '\0')
			return;
		folders += size;
	}
}

static size_t count_of(char *const *variables)
{
	size_t count = 0;
	while (variables && variables[count])
		count++;
	return count;
}

/* Returns the environment to start a program with. `copy` has room for four more items than `variables`. */
static char *const *with_sim_time(char *const *variables, char **copy, char preload[PATH_MAX])
{
	if (!on_sim_time())
		return variables;
	size_t count = 0;
	snprintf(preload, PATH_MAX, PRELOAD "%s", library_path);
	for (char *const *next = variables; next && *next; next++) {
		if (strncmp(*next, PRELOAD, strlen(PRELOAD)) != 0 || strstr(*next, LIBRARY))
			copy[count++] = *next;
		else
			snprintf(preload, PATH_MAX, "%s:%s", *next, library_path);
	}
	if (!has_variable(variables, PRELOAD, LIBRARY))
		copy[count++] = preload;
	if (!has_variable(variables, SIM_PAGE "=", "/"))
		copy[count++] = page_variable;
	if (!has_variable(variables, PIPE "=", "/"))
		copy[count++] = pipe_variable;
	copy[count] = NULL;
	return copy;
}

#define KEEP_SIM_TIME(variables) \
	char *copy[count_of(variables) + 4], preload[PATH_MAX]; \
	variables = with_sim_time(variables, copy, preload)

REPLACE(int, execve, (const char *path, char *const *arguments, char *const *variables))
{
	KEEP_SIM_TIME(variables);
	note_path(path, variables);
	return NEXT(execve)(path, arguments, variables);
}

REPLACE(int, execvpe, (const char *command, char *const *arguments, char *const *variables))
{
	KEEP_SIM_TIME(variables);
	note_command(command, variables);
	return NEXT(execvpe)(command, arguments, variables);
}

REPLACE(int, execv, (const char *path, char *const *arguments))
{
	return own_execve(path, arguments, environ);
}

REPLACE(int, execvp, (const char *command, char *const *arguments))
{
	return own_execvpe(command, arguments, environ);
}

/* Defines a function that takes the arguments as a list, which NULL ends. */
#define LISTED(name, exec, variables) \
	REPLACE(int, name, (const char *file, char *first, ...)) \
	{ \
		va_list list; \
		size_t count = 1; \
		va_start(list, first); \
		for (const char *next = first; next; next = va_arg(list, char *)) \
			count++; \
		va_end(list); \
		char *arguments[count]; \
		va_start(list, first); \
		for (size_t i = 0; i < count; i++) \
			arguments[i] = i == 0 ? first : va_arg(list, char *); \
		int result = exec(file, arguments, variables); \
		va_end(list); \
		return result; \
	}

LISTED(execl, own_execve, environ)
LISTED(execlp, own_execvpe, environ)
LISTED(execle, own_execve, va_arg(list, char *const *))

#define SPAWN(name, note) \
	REPLACE(int, name, (pid_t *pid, const char *file, const void *actions, const void *attributes, \
	                    char *const *arguments, char *const *variables)) \
	{ \
		KEEP_SIM_TIME(variables); \
		note(file, variables); \
		return NEXT(name)(pid, file, actions, attributes, arguments, variables); \
	}

SPAWN(posix_spawn, note_path)
SPAWN(posix_spawnp, note_command)
