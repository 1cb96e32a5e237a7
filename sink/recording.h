/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/core/warnings.h"
#include "analysis/table/table.h"

/* Sees events and windows as they are read. */
typedef struct cp_observer cp_observer;

/* All that reading the inputs gave. */
typedef struct cp_recording cp_recording;

/* Takes the table and the warnings. */
cp_recording *cp_recording_new(cp_table *table, cp_warnings *warnings);
void cp_recording_free(cp_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_recording, cp_recording_free)

const cp_table *cp_recording_table(const cp_recording *recording);
const cp_warnings *cp_recording_warnings(const cp_recording *recording);
