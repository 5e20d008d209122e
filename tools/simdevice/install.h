/* Each of these overwrites the table's entries for the subject of its own file. */
#ifndef SIMDEVICE_INSTALL_H
#define SIMDEVICE_INSTALL_H

#include "simulation.h"

void install_calls(cl_icd_dispatch *table);
void install_commands(cl_icd_dispatch *table);
void install_device(cl_icd_dispatch *table);
void install_memory(cl_icd_dispatch *table);

#endif
