/* SPDX-License-Identifier: MIT */
#pragma once

#include <jansson.h>

#include "base/config.h"
#include "base/warnings.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* The start of every result: `format` ("causalperf.NAME"), `version` and `warnings`. */
json_t *cp_json_result(const char *name, int version, const cp_warnings *warnings);

/* Null for NULL. Bytes that are not UTF-8 are replaced. */
json_t *cp_json_text(const char *text);
/* An array from a NULL-terminated list. */
json_t *cp_json_texts(const char *const *texts);
/* Null for NaN and the infinities. */
json_t *cp_json_number(double number);
/* These two give an object a key with such a value. */
void cp_json_set_text(json_t *object, const char *key, const char *text);
void cp_json_set_number(json_t *object, const char *key, double number);
/* An object with a string for each name. */
json_t *cp_json_config(const cp_config *config);

/* Appends a document, with reals rounded to 12 significant digits. */
void cp_json_append(GString *text, const json_t *document);
