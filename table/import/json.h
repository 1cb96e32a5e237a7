/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/import/import.h"

/* Where JSON starts in a text, or NULL if the text is something else. */
const char *cp_json_find_start(const char *text);

/*
 * An array of the documents from `start` on: one, or several as in JSON Lines. NaN and Infinity,
 * which Python and Google Benchmark write, become null and "inf". `lines` gets the line (size_t) on
 * which each document starts.
 */
json_t *cp_json_read_documents(const char *name, const char *text, const char *start, GArray *lines,
			       cp_warnings *warnings, GError **error);

/* The objects of those documents as rows. Those inside an object give headers such as `a.b`. */
cp_records *cp_json_records(const char *name, const json_t *documents, const GArray *lines,
			    cp_warnings *warnings, GError **error);
