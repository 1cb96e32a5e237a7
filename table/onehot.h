/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "table/table.h"

/*
 * Replaces each group of 0/1 options of which one is set in every row, such as ref_1, ref_5 and
 * ref_9, by one option: ref, with the values 1, 5 and 9. Changing one member alone would advise a
 * configuration that cannot exist.
 */
void cp_table_fold_one_hot(cp_table *table, cp_warnings *warnings);
