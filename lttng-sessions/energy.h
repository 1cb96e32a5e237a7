/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* The energy that the machine uses, from powercap's counters or else from hwmon's sensors. */
typedef struct cp_energy cp_energy;

/* NULL if no sensor under `root`/sys can be read. */
cp_energy *cp_energy_open(const char *root);
void cp_energy_free(cp_energy *energy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_energy, cp_energy_free)

/* "powercap" or "hwmon". */
const char *cp_energy_source(const cp_energy *energy);

/* Call it so often that no counter wraps twice between calls, and power changes little. */
void cp_energy_sample(cp_energy *energy);
/* The joules since the last call; NaN if a sensor failed or was reset. */
double cp_energy_take(cp_energy *energy);
