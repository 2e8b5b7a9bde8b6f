/* Joins the address that it is given, and prints what happens. participant.py does the same. */
#include "fgtime_participant.h"

int main(int argc, char **argv)
{
	static fgtime_participant p;
	char text[32];
	setlocale(LC_ALL, "");
	if (argc == 2 && fgtime_join(&p, argv[1], "name=t period=2 get=/n,/s set=/a,/b,/c,/d") == 0)
		printf("joined %d %s\n", (int)(p.dt * 1000), p.unset);
	while (fgtime_next(&p) > FGTIME_END) {
		if (p.event == FGTIME_RESET) {
			printf("reset %d %d\n", (int)p.run, (int)(p.sim * 1000));
			continue;
		}
		printf("step %d %d %d %lld %lld\n", (int)p.step, (int)(p.sim * 1000), (int)(p.dt * 1000), (long long)p.tick,
		       (long long)p.grid_ns);
		fgtime_put_number(&p, fgtime_get_number(&p, 0) / 2);
		fgtime_put_text(&p, fgtime_get_text(&p, 1, text, sizeof text));
		fgtime_put_bool(&p, 1);
		fgtime_put_unchanged(&p);
		fgtime_done(&p);
	}
	fgtime_leave(&p);
	if (p.event == FGTIME_END)
		printf("end %d\n", (int)p.step);
	else
		puts(p.error);
	return 0;
}
