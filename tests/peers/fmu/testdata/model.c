/* The tests' FMUs, for FMI 2 and 3. Build with -DFMI=2 or 3, and -DMODEL=PLANT, PID, KINDS or STAMP.
 * models_test.go writes their descriptions. Every call is checked against the standard's order. */
#define _POSIX_C_SOURCE 200809L
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PLANT = 1, PID, KINDS, STAMP };
enum { OK, WARNING, DISCARD, FAILED };
enum { INSTANTIATED, CONFIGURING, INITIALIZING, STEPPING };

/* Value references: inputs, tunable parameters, other start values, and then what the model works out. */
enum {
	U, COUNT_IN, FLAG_IN, MODE_IN, TEXT_IN, VECTOR_IN, SMALL_IN, SINGLE_IN,
	GAIN,
	MASS, VELOCITY, MATRIX, SIZE, FAULT, FAULT_AT, NAP_US,
	Y, ACCELERATION, TIME, COUNT_OUT, FLAG_OUT, MODE_OUT, TEXT_OUT, VECTOR_OUT, SMALL_OUT, SINGLE_OUT, BIG_OUT,
	RESOURCE, VARIABLES
};

/* What the model does in step number FAULT_AT, where 0 is its initialization. */
enum { NONE, CRASH, FAIL, END, HANG, LOG, EXIT };

#if FMI == 2
typedef void logger(void *, const char *, int, const char *, const char *, ...);
#else
typedef void logger(void *, int, const char *, const char *);
#endif

typedef struct {
	double values[VARIABLES][8];
	char texts[VARIABLES][256];
	int state, steps, ended;
	double integral;
	logger *log;
	void *environment;
} model;

#define V(ref) (m->values[ref][0])

static int say(model *m, int status, const char *text)
{
#if FMI == 2
	m->log(m->environment, "model", status, "test", "%s: step %d of %ld at %.2f, %5.1e%%", text, m->steps, 1L << 30,
		V(TIME), -0.25);
#else
	m->log(m->environment, status, "test", text);
#endif
	return status;
}

static size_t length(model *m, unsigned ref)
{
	if (ref == MATRIX)
		return 2 * (size_t)V(SIZE);
	return ref == VECTOR_IN ? (size_t)V(SIZE) : ref == VECTOR_OUT ? 2 : 1;
}

static model *create(const char *resources, logger *log, void *environment)
{
	model *m = calloc(1, sizeof *m);
	char path[1024];
	FILE *file;
	m->log = log;
	m->environment = environment;
	V(GAIN) = 4, V(MASS) = 1, V(SIZE) = 3, V(MODE_IN) = 1;
	for (int i = 0; i < 8; i++)
		m->values[MATRIX][i] = 1;
	strcpy(m->texts[TEXT_IN], "start");
	snprintf(path, sizeof path, "%s%s", resources, FMI == 2 ? "/note.txt" : "note.txt");
	file = fopen(path, "r");
	if (file) {
		if (!fgets(m->texts[RESOURCE], sizeof m->texts[RESOURCE], file))
			m->texts[RESOURCE][0] = '\0';
		fclose(file);
	}
	return m;
}

static int misbehave(model *m)
{
	if (m->steps != V(FAULT_AT))
		return OK;
	switch ((int)V(FAULT)) {
	case CRASH:
		*(volatile int *)(uintptr_t)V(U) = 1;
		break;
	case FAIL:
		return say(m, FAILED, "the solver diverged");
	case END:
		m->ended = 1;
		break;
	case HANG:
		say(m, OK, "hanging");
		for (;;)
			nanosleep(&(struct timespec){1, 0}, NULL);
	case LOG:
		printf("plain \033[2J output\n");
		return say(m, WARNING, "a warning");
	case EXIT:
		exit(3);
	}
	return OK;
}

static void step_kinds(model *m)
{
	size_t size = (size_t)V(SIZE);
	V(COUNT_OUT) += V(COUNT_IN) - 1;
	V(FLAG_OUT) = V(FLAG_IN) != m->steps % 2;
	V(MODE_OUT) = 1 + ((int)V(MODE_IN) + m->steps) % 3;
	snprintf(m->texts[TEXT_OUT], sizeof m->texts[TEXT_OUT], "%.200s %d", m->texts[TEXT_IN], m->steps);
	V(SMALL_OUT) = V(SMALL_IN) - 1;
	V(SINGLE_OUT) = V(SINGLE_IN) / 3;
	V(BIG_OUT) = 5e9 * m->steps;
	for (size_t i = 0; i < 2 * size; i++)
		m->values[VECTOR_OUT][i / size] += m->values[MATRIX][i] * m->values[VECTOR_IN][i % size];
}

static int step(model *m, double time, double dt)
{
	if (m->state != STEPPING || m->ended || time < V(TIME) - 1e-6 || time > V(TIME) + 1e-6)
		return say(m, FAILED, "a step out of order");
	if (V(NAP_US) > 0)
		nanosleep(&(struct timespec){0, (long)V(NAP_US) * 1000}, NULL);
	m->steps++;
	V(TIME) = time + dt;
	if (MODEL == PLANT) {
		V(ACCELERATION) = (V(U) - V(GAIN) * V(Y) - 0.5 * V(VELOCITY)) / V(MASS);
		V(VELOCITY) += V(ACCELERATION) * dt;
		V(Y) += V(VELOCITY) * dt;
	} else if (MODEL == PID) {
		m->integral += (1 - V(U)) * dt;
		V(Y) = V(GAIN) * (1 - V(U)) + m->integral;
	} else if (MODEL == STAMP) {
		struct timespec now;
		clock_gettime(CLOCK_REALTIME, &now);
		V(Y) = (double)(now.tv_nsec % 10000000) / 1e3; /* microseconds since a tick of 100 Hz */
	} else {
		step_kinds(m);
	}
	return misbehave(m);
}

static int writable(model *m, unsigned ref)
{
	if (ref == SIZE || m->state == CONFIGURING)
		return ref == SIZE && m->state == CONFIGURING;
	return ref <= GAIN || (ref < Y && m->state != STEPPING);
}

static int enter(model *m, int from, int to)
{
	if (m->state != from)
		return say(m, FAILED, "a mode out of order");
	m->state = to;
	return to == STEPPING ? misbehave(m) : OK;
}

#if FMI == 2
#define TOTAL
#define CHECK_TOTAL
#else
#define TOTAL , size_t total
#define CHECK_TOTAL if (at != total) return say(m, FAILED, "a wrong number of values");
#endif

#define ACCESSOR(name, type, allowed, copy) \
	int name(model *m, const unsigned refs[], size_t count, type values[] TOTAL) \
	{ \
		size_t at = 0; \
		for (size_t i = 0; i < count; i++) { \
			unsigned ref = refs[i]; \
			if (ref >= VARIABLES || !(allowed)) \
				return say(m, FAILED, #name " is not allowed"); \
			for (size_t element = 0; element < length(m, ref); element++, at++) \
				copy; \
		} \
		CHECK_TOTAL \
		return OK; \
	}
#define NUMBERS(version, name, type) \
	ACCESSOR(version##Get##name, type, 1, values[at] = (type)m->values[ref][element]) \
	ACCESSOR(version##Set##name, const type, writable(m, ref), m->values[ref][element] = (double)values[at])
#define TEXTS(version) \
	ACCESSOR(version##GetString, const char *, 1, values[at] = m->texts[ref]) \
	ACCESSOR(version##SetString, const char *, writable(m, ref), snprintf(m->texts[ref], 256, "%s", values[at]))

#if FMI == 2
typedef struct {
	logger *log;
	void *(*allocate)(size_t, size_t);
	void (*release)(void *);
	void *finished, *environment;
} callbacks;

NUMBERS(fmi2, Real, double)
NUMBERS(fmi2, Integer, int)
NUMBERS(fmi2, Boolean, int)
TEXTS(fmi2)

model *fmi2Instantiate(const char *name, int type, const char *guid, const char *uri, const callbacks *c, int visible,
	int logging)
{
	(void)name, (void)visible, (void)logging;
	if (type != 1 || strcmp(guid, "token") != 0 || strncmp(uri, "file:///", 8) != 0)
		return NULL;
	c->release(c->allocate(1, 8));
	return create(uri + (uri[9] == ':' ? 8 : 7), c->log, c->environment);
}

int fmi2SetupExperiment(model *m, int has_tolerance, double tolerance, double start, int has_stop, double stop)
{
	(void)has_tolerance, (void)tolerance, (void)has_stop, (void)stop;
	V(TIME) = start;
	return OK;
}

int fmi2DoStep(model *m, double time, double dt, int never_back)
{
	int status = step(m, time, dt);
	(void)never_back;
	return m->ended && status == OK ? DISCARD : status;
}

int fmi2GetBooleanStatus(model *m, int kind, int *value)
{
	*value = m->ended;
	return kind == 3 ? OK : DISCARD;
}

int fmi2GetRealStatus(model *m, int kind, double *value)
{
	*value = V(TIME);
	return kind == 2 ? OK : DISCARD;
}

int fmi2EnterInitializationMode(model *m) { return enter(m, INSTANTIATED, INITIALIZING); }
int fmi2ExitInitializationMode(model *m) { return enter(m, INITIALIZING, STEPPING); }
int fmi2Terminate(model *m) { return V(FAULT) == LOG ? say(m, OK, "terminated") : OK; }
void fmi2FreeInstance(model *m) { free(m); }
#else
NUMBERS(fmi3, Float64, double)
NUMBERS(fmi3, Float32, float)
NUMBERS(fmi3, Int8, int8_t)
NUMBERS(fmi3, Int32, int32_t)
NUMBERS(fmi3, Int64, int64_t)
NUMBERS(fmi3, UInt64, uint64_t)
NUMBERS(fmi3, Boolean, bool)
TEXTS(fmi3)

model *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources, bool visible,
	bool logging, bool events, bool early, const unsigned *required, size_t count, void *environment, logger *log,
	void *update)
{
	(void)name, (void)visible, (void)logging, (void)early, (void)required, (void)update;
	return strcmp(token, "token") != 0 || events || count > 0 ? NULL : create(resources, log, environment);
}

int fmi3EnterInitializationMode(model *m, bool has_tolerance, double tolerance, double start, bool has_stop,
	double stop)
{
	(void)has_tolerance, (void)tolerance, (void)has_stop, (void)stop;
	V(TIME) = start;
	return enter(m, INSTANTIATED, INITIALIZING);
}

int fmi3DoStep(model *m, double time, double dt, bool never_back, bool *event, bool *end, bool *early, double *reached)
{
	int status = step(m, time, dt);
	(void)never_back;
	*event = false, *end = m->ended, *early = false, *reached = V(TIME);
	return status;
}

int fmi3EnterConfigurationMode(model *m) { return enter(m, INSTANTIATED, CONFIGURING); }
int fmi3ExitConfigurationMode(model *m) { return enter(m, CONFIGURING, INSTANTIATED); }
int fmi3ExitInitializationMode(model *m) { return enter(m, INITIALIZING, STEPPING); }
int fmi3Terminate(model *m) { return V(FAULT) == LOG ? say(m, OK, "terminated") : OK; }
void fmi3FreeInstance(model *m) { free(m); }
#endif
