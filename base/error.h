/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

#define CP_ERROR (cp_error_quark())

/* The codes are the command's exit statuses. */
typedef enum {
	CP_ERROR_INPUT = 1,
	CP_ERROR_USAGE = 2,
} cp_error_code;

GQuark cp_error_quark(void);

/*
 * Set `error` and return FALSE. A message is one or more whole sentences that name the file or
 * the parameter, the cause, and the next step.
 */
gboolean cp_fail_input(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
gboolean cp_fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
