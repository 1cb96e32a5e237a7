/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* An ordered list of `name=value` pairs, as in markers, `--baseline` and `--set`. */
typedef struct cp_config cp_config;

cp_config *cp_config_new(void);
/* NULL gives NULL. */
cp_config *cp_config_copy(const cp_config *config);
void cp_config_free(cp_config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_config, cp_config_free)

/*
 * Reads space-separated pairs. A value may be double-quoted, with \" and \\ inside. The `@` of a
 * fixed variable stays part of its name. A name given twice is an error (CP_ERROR_USAGE).
 */
cp_config *cp_config_parse(const char *text, GError **error);

/* The text that cp_config_parse() reads back as `config`. */
char *cp_config_to_text(const cp_config *config);

/* Adds a pair, or replaces the value that `name` has. */
void cp_config_set(cp_config *config, const char *name, const char *value);

size_t cp_config_count(const cp_config *config);
const char *cp_config_name(const cp_config *config, size_t index);
const char *cp_config_value(const cp_config *config, size_t index);

/* NULL if there is no such name. */
const char *cp_config_lookup(const cp_config *config, const char *name);
