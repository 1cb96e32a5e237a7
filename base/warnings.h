/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* What a user should know about a result: a stable code for programs, a message for people. */
typedef struct cp_warnings cp_warnings;

cp_warnings *cp_warnings_new(void);
void cp_warnings_free(cp_warnings *warnings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_warnings, cp_warnings_free)

/* Adds a warning unless the same one is there. A NULL list discards it. */
void cp_warn(cp_warnings *warnings, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void cp_warnings_add_all(cp_warnings *warnings, const cp_warnings *others);

size_t cp_warnings_count(const cp_warnings *warnings);
const char *cp_warnings_code(const cp_warnings *warnings, size_t index);
const char *cp_warnings_message(const cp_warnings *warnings, size_t index);
gboolean cp_warnings_have(const cp_warnings *warnings, const char *code);
