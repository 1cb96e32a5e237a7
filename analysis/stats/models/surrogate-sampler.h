/* SPDX-License-Identifier: MIT */
#pragma once

#include <gsl/gsl_rng.h>

#include "analysis/stats/models/surrogate-kernel.h"

/* Kernels drawn from their posterior, under a prior that many features do next to nothing. */
GPtrArray *cp_surrogate_draw_kernels(const cp_surrogate_data *data, gsl_rng *random);
