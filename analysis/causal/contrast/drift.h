/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/contrast/adjustment.h"

/*
 * Where good and bad windows took turns, the machine's changes of speed hit both alike. This
 * divides each value (or NaN) by how slow the windows around it were, if that makes the values
 * steadier.
 */
void cp_remove_shared_drift(const cp_adjustment *adjustment, double *values);

/* Whether the windows that have a value (not NaN) change sides about as often as by lot. */
gboolean cp_sides_take_turns(const cp_sides *sides, const double *values);
