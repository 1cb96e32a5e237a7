/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/estimate.h"
#include "base/json.h"
#include "report/document.h"

/* Words that several results share. The caller frees each `char *`. */

/* The unit that a column's kind or name implies, as `time.` and `_bytes` do. */
cp_unit cp_header_unit(const char *header);
cp_figure cp_figure_for_column(const char *header, double value);

/* "lower is better". */
const char *cp_phrase_goal(cp_goal goal);
cp_tone cp_verdict_tone(cp_verdict verdict);

/* A change in percent (CP_UNIT_CHANGE), and in its objective's own unit. */
cp_interval cp_change_percent(const cp_change *change);
/* Gives an object `change_pct`, `low_pct` and `high_pct`, and returns it. */
json_t *cp_json_set_percent(json_t *object, cp_interval percent);
/* How many of a study's windows were `used`, and how many `excluded`. */
json_t *cp_json_windows(const cp_study *study, size_t used);

/* "cache_size=2000", quoted as `--baseline` would take it. */
char *cp_phrase_setting(const char *option, const char *value);

/* An array that frees its strings, and "a, b, c and 4 more" of any array of strings. */
GPtrArray *cp_phrases_new(void);
char *cp_phrase_list(const GPtrArray *phrases, size_t limit);
/* The sentence "TITLE: a, b, c and 4 more.", unless there are no phrases. */
void cp_document_list(cp_document *document, cp_tone tone, const char *title,
		      const GPtrArray *phrases);
