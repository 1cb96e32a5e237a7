/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/grid.h"

/*
 * The cells of trials_dataframe(multi_index=True), with its two rows of headers joined in the first
 * as Optuna joins them. NULL for any other text.
 */
cp_grid *cp_optuna_join_headers(const char *text);
