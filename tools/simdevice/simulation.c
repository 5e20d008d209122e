#include "simulation.h"

simulation sim = {.lock = PTHREAD_MUTEX_INITIALIZER};
cl_icd_dispatch driver, simulated;
