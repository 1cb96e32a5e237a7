/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/json-reading.h"

/* The phrases of the text report, for a setting in a JSON document. */

/* "cache_size=2000". */
char *cp_setting_label(const json_t *setting);
/* The `because` of the text report; "" where no event carries the change. */
char *cp_setting_because(const json_t *setting);
