/* Prints by how many half hours three other ways to the wall clock are from time(). */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/timeb.h>
#include <sys/timex.h>
#include <time.h>

int main(void)
{
	struct timeb old;
	struct ntptimeval ntp;
	struct timespec looked_up;
	ftime(&old);
	ntp_gettime(&ntp);
	/* Java 8 finds its clock this way. */
	void *found = dlsym(dlopen("librt.so.1", RTLD_LAZY), "clock_gettime");
	((int (*)(clockid_t, struct timespec *))found)(CLOCK_REALTIME, &looked_up);
	long now = time(NULL);
	printf("%ld %ld %ld\n", (now - old.time) / 1800, (now - ntp.time.tv_sec) / 1800, (now - looked_up.tv_sec) / 1800);
	return 0;
}
