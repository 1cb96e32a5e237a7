/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/json.h"

/* Appends a result as one page that has no script and loads nothing. */
void cp_html_append(GString *text, const json_t *document);
