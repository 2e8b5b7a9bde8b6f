/* An FMI 2 model whose outputs stay 0. Most functions ignore their arguments, so they declare none. */
#include <stddef.h>

#define SUCCEEDS(name) \
	int fmi2##name(void) { return 0; }

SUCCEEDS(SetupExperiment)
SUCCEEDS(EnterInitializationMode)
SUCCEEDS(ExitInitializationMode)
SUCCEEDS(DoStep)
SUCCEEDS(Terminate)
SUCCEEDS(Reset)
SUCCEEDS(FreeInstance)
SUCCEEDS(SetReal)
SUCCEEDS(SetInteger)
SUCCEEDS(SetBoolean)
SUCCEEDS(SetString)
SUCCEEDS(GetInteger)
SUCCEEDS(GetBoolean)
SUCCEEDS(GetString)
SUCCEEDS(GetBooleanStatus)

void *fmi2Instantiate(void)
{
	static int instance;
	return &instance;
}

int fmi2GetReal(void *instance, const unsigned *references, size_t count, double *values)
{
	for (size_t i = 0; i < count; i++)
		values[i] = 0;
	return 0;
}
