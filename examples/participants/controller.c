/* A controller that pulls spring.py's mass to position 1, on every fourth model
 * step. See docs/participants.md.
 *
 * build: cc -o controller controller.c
 * usage: controller HOST PORT
 */
#include "../../clients/c/fgtime_participant.h"

int main(int argc, char **argv)
{
	static fgtime_participant p;
	char address[300];
	double integral = 0, force = 0;

	if (argc != 3) {
		fputs("usage: controller HOST PORT\n", stderr);
		return 2;
	}
	snprintf(address, sizeof address, "%s:%s", argv[1], argv[2]);
	fgtime_join(&p, address, "name=controller period=4 get=/demo/position,/demo/velocity set=/demo/force");
	while (fgtime_next(&p) > FGTIME_END) {
		if (p.event == FGTIME_RESET) {
			integral = 0;
			continue;
		}
		double position = fgtime_get_number(&p, 0), velocity = fgtime_get_number(&p, 1);
		integral += (1 - position) * p.dt;
		force = 8 * (1 - position) + 8 * integral - 5 * velocity;
		fgtime_put_number(&p, force);
		fgtime_done(&p);
	}
	fgtime_leave(&p);
	if (p.event == FGTIME_FAILED) {
		fprintf(stderr, "%s\n", p.error);
		return 1;
	}
	printf("step %lld: force %.17g\n", (long long)p.step, force);
	return 0;
}
