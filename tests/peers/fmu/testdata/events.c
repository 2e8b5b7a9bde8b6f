/* An FMU of FMI 3 that runs only in event mode. It counts each kind of event, and checks its time. */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum { OK, FAILED = 3 };
enum { INITIALIZING, EVENT_MODE, STEP_MODE };
enum { UNCHANGED = 1, CHANGED };
enum { GEAR, SHIFTS, ALARMS, BOUNCES, SAMPLES, TIMEOUTS, SAMPLE_CLOCK, COUNTDOWN_CLOCK, VARIABLES };

/* The FMU announces an alarm every 0.25 s. It finds a bounce every 0.4 s by itself, in the middle of a step.
 * A countdown of 0.01 s follows each alarm. The description gives the sample clock 0.03 s, after a shift of 0.01 s. */
#define NEXT_ALARM (0.25 * (v[ALARMS] + 1))
#define NEXT_BOUNCE (0.4 * (v[BOUNCES] + 1))

static double v[VARIABLES], now, last_gear;
static int mode;
static bool counting_down;

static bool at(double time) { return fabs(now - time) < 1e-9; }

static int enter(int from, int to)
{
	if (mode != from)
		return FAILED;
	mode = to;
	return OK;
}

void *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources, bool visible,
	bool logging, bool event_mode, bool early_return)
{
	return event_mode && early_return ? v : NULL;
}

int fmi3EnterInitializationMode(void *fmu) { return OK; }
int fmi3ExitInitializationMode(void *fmu) { return enter(INITIALIZING, EVENT_MODE); }
int fmi3EnterEventMode(void *fmu) { return enter(STEP_MODE, EVENT_MODE); }
int fmi3EnterStepMode(void *fmu) { return enter(EVENT_MODE, STEP_MODE); }
int fmi3Terminate(void *fmu) { return OK; }
void fmi3FreeInstance(void *fmu) {}

int fmi3UpdateDiscreteStates(void *fmu, bool *again, bool *end, bool *nominals, bool *states, bool *has_next,
	double *next)
{
	*again = at(NEXT_ALARM);
	if (at(NEXT_ALARM))
		v[ALARMS]++, counting_down = true;
	if (at(NEXT_BOUNCE))
		v[BOUNCES]++;
	if (v[GEAR] != last_gear)
		v[SHIFTS]++, last_gear = v[GEAR];
	*end = *nominals = *states = false;
	*has_next = true, *next = NEXT_ALARM;
	return mode == EVENT_MODE ? OK : FAILED;
}

int fmi3GetIntervalDecimal(void *fmu, const unsigned *ref, size_t count, double *interval, int *qualifier)
{
	*interval = 0.01, *qualifier = counting_down ? CHANGED : UNCHANGED;
	counting_down = false;
	return *ref == COUNTDOWN_CLOCK ? OK : FAILED;
}

int fmi3SetClock(void *fmu, const unsigned *ref, size_t count, const bool *ticks)
{
	bool on_time = *ref == SAMPLE_CLOCK ? at(0.01 + 0.03 * v[SAMPLES]++) : at(0.01 + 0.25 * ++v[TIMEOUTS]);
	return mode == EVENT_MODE && *ticks && on_time ? OK : FAILED;
}

int fmi3DoStep(void *fmu, double time, double dt, bool never_back, bool *event, bool *end, bool *early, double *reached)
{
	if (mode != STEP_MODE || !at(time))
		return FAILED;
	*early = time + dt > NEXT_BOUNCE + 1e-9;
	*reached = now = *early ? NEXT_BOUNCE : time + dt;
	*event = at(NEXT_BOUNCE), *end = false;
	return OK;
}

int fmi3GetFloat64(void *fmu, const unsigned refs[], size_t count, double values[])
{
	for (size_t i = 0; i < count; i++)
		values[i] = v[refs[i]];
	return OK;
}

int fmi3SetFloat64(void *fmu, const unsigned *ref, size_t count, const double *value)
{
	v[*ref] = *value;
	return mode == STEP_MODE ? FAILED : OK;
}
