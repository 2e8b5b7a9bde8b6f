/* Finds the C library's functions, and gives ours to a program that looks one up by itself. */
#include "rig.h"

#ifdef __GLIBC__

#ifdef __x86_64__
#define FIRST_VERSION "GLIBC_2.2.5"
#else
#define FIRST_VERSION "GLIBC_2.17"
#endif

typedef void *lookup(void *, const char *);

static lookup *real_dlsym(void)
{
	static void *cache;
	void *found = __atomic_load_n(&cache, __ATOMIC_RELAXED);
	if (!found) {
		found = dlvsym(RTLD_NEXT, "dlsym", FIRST_VERSION);
		__atomic_store_n(&cache, found, __ATOMIC_RELAXED);
	}
	return __extension__(lookup *) found;
}

static void *own_handle, *own_base;

__attribute__((constructor)) static void open_self(void)
{
	Dl_info self;
	if (!dladdr(&own_handle, &self))
		return;
	own_base = self.dli_fbase;
	own_handle = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

/* Only a function that this library hides directly is replaced. Any other may be another preloaded library's way
 * to the C library, and would then call itself. */
__attribute__((noinline)) static void *find_in_library(void *handle, const char *name)
{
	void *ours = real_dlsym()(own_handle, name), *hidden = real_dlsym()(RTLD_NEXT, name);
	Dl_info where;
	/* Our handle finds the C library's functions too. */
	int is_replaced = ours && dladdr(ours, &where) && where.dli_fbase == own_base;
	void *found = real_dlsym()(handle, name); /* This comes last, since dlerror tells of the last call. */
	return found && is_replaced && found == hidden ? ours : found;
}

/* Java 8 takes clock_gettime from dlopen("librt.so.1"), and Python's ctypes does the like. */
EXPORT void *dlsym(void *handle, const char *name)
{
	if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && own_handle)
		return find_in_library(handle, name);
	/* The result depends on the caller's address, so the compiler must make this call a jump, as -O2 does. */
	return real_dlsym()(handle, name);
}

#endif

/* Before glibc 2.36, dlsym gives a function's oldest version. For these that is an obsolete one, on x86-64. */
static void *find_current_version(const char *name)
{
#if defined(__GLIBC__) && defined(__x86_64__)
	static const char *const versions[][2] = {
		{"pthread_cond_", "GLIBC_2.3.2"}, {"timer_", "GLIBC_2.3.3"}, {"posix_spawn", "GLIBC_2.15"},
	};
	for (size_t i = 0; i < sizeof versions / sizeof *versions; i++)
		if (strncmp(name, versions[i][0], strlen(versions[i][0])) == 0)
			return dlvsym(RTLD_NEXT, name, versions[i][1]);
#endif
	(void)name;
	return NULL;
}

void *find_real(void **cache, const char *name)
{
	void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);
	if (found)
		return found;
	found = find_current_version(name);
	if (!found)
		found = dlsym(RTLD_NEXT, name);
	__atomic_store_n(cache, found, __ATOMIC_RELAXED);
	return found;
}
