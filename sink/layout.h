/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/harvest.h"
#include "sink/reading.h"

/*
 * The finished table of a harvest: with the roles that its traces describe, rates in place of
 * counts if they were asked for, and, if any row is from a trace, its columns in a fixed order.
 */
cp_table *cp_layout_table(const cp_harvest *harvest, const cp_reading *reading, GError **error);
