/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/origin.h"

/* Notes this host and today's date in a study's folder. */
gboolean cp_origin_stamp(const char *folder, GError **error);

/*
 * If each of the inputs (then NULL) is a study, a folder of studies, or a study's table or trace:
 * fills in what all those studies say alike of themselves.
 */
void cp_origin_read(cp_origin *origin, const char *const *inputs);
