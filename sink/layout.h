/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/reading.h"
#include "sink/readout.h"

/*
 * The finished table of a readout: with the roles that its traces describe, rates in place of
 * counts if they were asked for, and, if any row is from a trace, its columns in a fixed order.
 */
cp_table *cp_layout_table(const cp_readout *readout, const cp_reading *reading, GError **error);
