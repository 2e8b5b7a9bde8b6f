/* An FMI 2 co-simulation FMU that makes its importer a participant of an fgtime session.
 *
 * fmi2DoStep answers the step before it with the FMU's inputs, waits until the session grants the next step,
 * and shows that grant in the FMU's outputs. The first call joins the session, since it tells the step size.
 *
 * This file declares what it needs of FMI, so it builds with no other header:
 *
 *     cc -shared -fPIC -o NAME.so NAME.c        (on Windows, also link ws2_32)
 *
 * SPDX-License-Identifier: MIT
 */
#include "fgtime_participant.h"
#include "model.h"

#include <stdarg.h>

/* An importer that links several FMUs into one program defines a prefix for each. */
#ifdef FMI2_FUNCTION_PREFIX
#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define FMI(type, name) type PASTE(FMI2_FUNCTION_PREFIX, name)
#elif defined(_WIN32)
#define FMI(type, name) __declspec(dllexport) type name
#else
#define FMI(type, name) __attribute__((visibility("default"))) type name
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* These are values of fmi2Status, fmi2Type and fmi2StatusKind. */
enum { STATUS_OK, STATUS_WARNING, STATUS_DISCARD, STATUS_ERROR };
enum { CO_SIMULATION = 1 };
enum { LAST_SUCCESSFUL_TIME = 2, TERMINATED = 3 };

/* This is fmi2CallbackFunctions. */
typedef struct {
	void (*logger)(void *environment, const char *name, int status, const char *category, const char *format, ...);
	void *(*allocate)(size_t count, size_t size);
	void (*release)(void *memory);
	void (*step_finished)(void *environment, int status);
	void *environment;
} callbacks;

/* Value references. The properties of get= follow these, and then those of set=. */
enum { ADDRESS, NAME, SIM_SEC, STEP, TICK, GRID_SEC, FIRST_GET };
enum { FIRST_SET = FIRST_GET + MODEL_GETS, VARIABLES = FIRST_SET + MODEL_SETS };

/* A session keeps at most 4,096 bytes of a participant's text. */
enum { TEXT_SIZE = 4097 };

typedef struct {
	callbacks importer;
	char instance_name[256];
	double numbers[VARIABLES];
	char texts[VARIABLES][TEXT_SIZE];
	int joined;
	double step_size; /* the importer's, as of the join */
	double time;      /* the importer's time after its last whole step */
	fgtime_participant session;
} instance;

static int say(instance *fmu, int status, const char *format, ...)
{
	char text[1024];
	va_list arguments;
	const char *category = status == STATUS_ERROR ? "logStatusError" : "logStatusWarning";
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	if (fmu->importer.logger)
		fmu->importer.logger(fmu->importer.environment, fmu->instance_name, status, category, "%s", text);
	return status;
}

static void set_start_values(instance *fmu)
{
	memset(fmu->numbers, 0, sizeof fmu->numbers);
	memset(fmu->texts, 0, sizeof fmu->texts);
	snprintf(fmu->texts[ADDRESS], TEXT_SIZE, "%s", MODEL_ADDRESS);
	snprintf(fmu->texts[NAME], TEXT_SIZE, "%s", MODEL_NAME);
	fmu->session.event = FGTIME_FAILED;
}

static int join(instance *fmu, double step_size)
{
	char keys[256 + sizeof MODEL_KEYS];
	const char *name = fmu->texts[NAME];
	if (strchr(name, ' '))
		return say(fmu, STATUS_ERROR, "fgtime: the name \"%.100s\" has a space", name);
	snprintf(keys, sizeof keys, "name=%.100s period=%.0fns %s", name, step_size * 1e9, MODEL_KEYS);
	fmu->joined = 1;
	fmu->step_size = step_size;
	if (fgtime_join(&fmu->session, fmu->texts[ADDRESS], keys) != 0)
		return say(fmu, STATUS_ERROR, "fgtime: joining with a step size of %g s: %s", step_size, fmu->session.error);
	if (fmu->session.unset[0] != '\0')
		say(fmu, STATUS_WARNING, "fgtime: these properties have no value yet, and read as 0: %s", fmu->session.unset);
	return STATUS_OK;
}

/* Answers the step that is granted, if one is. A failure shows in the next call of the client. */
static void answer(instance *fmu)
{
	int ref;
	if (fmu->session.event != FGTIME_STEP)
		return;
	for (ref = FIRST_SET; ref < VARIABLES; ref++) {
		if (MODEL_TYPES[ref] == 'S')
			fgtime_put_text(&fmu->session, fmu->texts[ref]);
		else if (MODEL_TYPES[ref] == 'B')
			fgtime_put_bool(&fmu->session, fmu->numbers[ref] != 0);
		else
			fgtime_put_number(&fmu->session, fmu->numbers[ref]);
	}
	fgtime_done(&fmu->session);
}

static void show_grant(instance *fmu)
{
	fgtime_participant *session = &fmu->session;
	int ref;
	fmu->numbers[SIM_SEC] = session->sim;
	fmu->numbers[STEP] = (double)session->step;
	fmu->numbers[TICK] = (double)session->tick;
	fmu->numbers[GRID_SEC] = (double)(session->grid_ns / 1000000000) + (double)(session->grid_ns % 1000000000) / 1e9;
	for (ref = FIRST_GET; ref < FIRST_SET; ref++) {
		if (MODEL_TYPES[ref] == 'S')
			fgtime_get_text(session, ref - FIRST_GET, fmu->texts[ref], TEXT_SIZE);
		else
			fmu->numbers[ref] = fgtime_get_number(session, ref - FIRST_GET);
	}
}

static void leave(instance *fmu)
{
	if (!fmu->joined)
		return;
	answer(fmu);
	fgtime_leave(&fmu->session);
	fmu->joined = 0;
	fmu->session.event = FGTIME_FAILED;
}

static int has_ended(const instance *fmu)
{
	return fmu->joined && fmu->session.event == FGTIME_END;
}

FMI(int, fmi2DoStep)(instance *fmu, double time, double step_size, int never_back)
{
	(void)never_back;
	/* Rounding may leave an importer a sliver of a step short of its stop time. */
	if (step_size < 1e-9)
		return STATUS_OK;
	if (has_ended(fmu))
		return STATUS_DISCARD;
	if (!fmu->joined && join(fmu, step_size) != STATUS_OK)
		return STATUS_ERROR;
	if (step_size < fmu->step_size * 0.9999 || step_size > fmu->step_size * 1.0001)
		return say(fmu, STATUS_ERROR, "fgtime: a step size of %g s does not fit: every step must be of %.9g s, "
			"and the stop time a multiple of that", step_size, fmu->session.dt);
	answer(fmu);
	/* The importer's time cannot go back, so a reset shows only in the outputs. */
	while (fgtime_next(&fmu->session) == FGTIME_RESET)
		continue;
	fmu->time = time;
	if (has_ended(fmu))
		return say(fmu, STATUS_DISCARD, "fgtime: the session has ended");
	if (fmu->session.event == FGTIME_FAILED)
		return say(fmu, STATUS_ERROR, "fgtime: %s", fmu->session.error);
	show_grant(fmu);
	fmu->time = time + step_size;
	return STATUS_OK;
}

FMI(instance *, fmi2Instantiate)(const char *name, int type, const char *guid, const char *resources,
	const callbacks *importer, int visible, int logging)
{
	instance *fmu = (instance *)calloc(1, sizeof *fmu);
	(void)resources, (void)visible, (void)logging;
	if (!fmu)
		return NULL;
	if (importer)
		fmu->importer = *importer;
	snprintf(fmu->instance_name, sizeof fmu->instance_name, "%s", name ? name : "");
	if (type != CO_SIMULATION || !guid || strcmp(guid, MODEL_GUID) != 0) {
		say(fmu, STATUS_ERROR, "fgtime: this library is for co-simulation, with the GUID %s", MODEL_GUID);
		free(fmu);
		return NULL;
	}
	set_start_values(fmu);
	return fmu;
}

FMI(void, fmi2FreeInstance)(instance *fmu)
{
	if (fmu)
		leave(fmu);
	free(fmu);
}

FMI(int, fmi2Terminate)(instance *fmu)
{
	leave(fmu);
	return STATUS_OK;
}

FMI(int, fmi2Reset)(instance *fmu)
{
	leave(fmu);
	set_start_values(fmu);
	return STATUS_OK;
}

/* Returns whether every reference is a variable of that type, which the importer may write if it wants to. */
static int allows(instance *fmu, const unsigned refs[], size_t count, char type, int writing)
{
	size_t i;
	for (i = 0; i < count; i++) {
		unsigned ref = refs[i];
		int known = ref < VARIABLES && MODEL_TYPES[ref] == type;
		/* The description gives every variable an exact start value, so the importer may set any before the first step. */
		int writable = ref >= FIRST_SET || !fmu->joined;
		if (!known || (writing && !writable)) {
			say(fmu, STATUS_ERROR, "fgtime: the value reference %u %s", ref,
				known ? "cannot be set" : "is no variable of that type");
			return 0;
		}
	}
	return 1;
}

static int to_integer(double x)
{
	if (x != x)
		return 0;
	return x >= INT32_MAX ? INT32_MAX : x <= INT32_MIN ? INT32_MIN : (int)x;
}

#define ACCESSOR(name, value_type, type, writing, copy) \
	FMI(int, name)(instance *fmu, const unsigned refs[], size_t count, value_type values[]) \
	{ \
		size_t i; \
		if (!allows(fmu, refs, count, type, writing)) \
			return STATUS_ERROR; \
		for (i = 0; i < count; i++) \
			copy; \
		return STATUS_OK; \
	}

ACCESSOR(fmi2GetReal, double, 'R', 0, values[i] = fmu->numbers[refs[i]])
ACCESSOR(fmi2GetInteger, int, 'I', 0, values[i] = to_integer(fmu->numbers[refs[i]]))
ACCESSOR(fmi2GetBoolean, int, 'B', 0, values[i] = fmu->numbers[refs[i]] != 0)
ACCESSOR(fmi2GetString, const char *, 'S', 0, values[i] = fmu->texts[refs[i]])
ACCESSOR(fmi2SetReal, const double, 'R', 1, fmu->numbers[refs[i]] = values[i])
ACCESSOR(fmi2SetInteger, const int, 'I', 1, fmu->numbers[refs[i]] = values[i])
ACCESSOR(fmi2SetBoolean, const int, 'B', 1, fmu->numbers[refs[i]] = values[i] != 0)
ACCESSOR(fmi2SetString, const char *const, 'S', 1,
	snprintf(fmu->texts[refs[i]], TEXT_SIZE, "%s", values[i] ? values[i] : ""))

FMI(int, fmi2GetBooleanStatus)(instance *fmu, int kind, int *value)
{
	*value = has_ended(fmu);
	return kind == TERMINATED ? STATUS_OK : STATUS_DISCARD;
}

FMI(int, fmi2GetRealStatus)(instance *fmu, int kind, double *value)
{
	*value = fmu->time;
	return kind == LAST_SUCCESSFUL_TIME ? STATUS_OK : STATUS_DISCARD;
}

FMI(const char *, fmi2GetTypesPlatform)(void)
{
	return "default";
}

FMI(const char *, fmi2GetVersion)(void)
{
	return "2.0";
}

/* FMI requires the rest, which have nothing to do here. They ignore any arguments after the instance. */
#define RETURNS(name, status) \
	FMI(int, name)(instance *fmu) \
	{ \
		(void)fmu; \
		return status; \
	}

RETURNS(fmi2SetDebugLogging, STATUS_OK)
RETURNS(fmi2SetupExperiment, STATUS_OK)
RETURNS(fmi2EnterInitializationMode, STATUS_OK)
RETURNS(fmi2ExitInitializationMode, STATUS_OK)
RETURNS(fmi2GetStatus, STATUS_DISCARD)
RETURNS(fmi2GetIntegerStatus, STATUS_DISCARD)
RETURNS(fmi2GetStringStatus, STATUS_DISCARD)
RETURNS(fmi2CancelStep, STATUS_ERROR)
RETURNS(fmi2GetFMUstate, STATUS_ERROR)
RETURNS(fmi2SetFMUstate, STATUS_ERROR)
RETURNS(fmi2FreeFMUstate, STATUS_ERROR)
RETURNS(fmi2SerializedFMUstateSize, STATUS_ERROR)
RETURNS(fmi2SerializeFMUstate, STATUS_ERROR)
RETURNS(fmi2DeSerializeFMUstate, STATUS_ERROR)
RETURNS(fmi2GetDirectionalDerivative, STATUS_ERROR)
RETURNS(fmi2SetRealInputDerivatives, STATUS_ERROR)
RETURNS(fmi2GetRealOutputDerivatives, STATUS_ERROR)

#ifdef __cplusplus
}
#endif
