/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* The energy that the machine uses, from powercap's counters or else from hwmon's sensors. */
typedef struct cp_energy cp_energy;

/* NULL if no sensor of the whole machine under `root`/sys can be read. */
cp_energy *cp_energy_open(const char *root);
void cp_energy_free(cp_energy *energy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_energy, cp_energy_free)

/* "powercap", or "hwmon" and the names of its devices. */
const char *cp_energy_source(const cp_energy *energy);
/* What to say in place of that where cp_energy_open() gives NULL. */
const char *cp_energy_explain_absence(const char *root);

/* Call it so often that no counter wraps twice between calls, and power changes little. */
void cp_energy_sample(cp_energy *energy);
/* The joules since the last call; NaN if a sensor failed or was reset. */
double cp_energy_take(cp_energy *energy);
