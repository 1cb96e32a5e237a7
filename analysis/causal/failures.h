/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * Whether a setting, which failed in some of the windows that tried it, fails more often than the
 * rest of all windows: by Fisher's exact test, or by so much that no test is needed.
 */
gboolean cp_fails_more_often(size_t failed, size_t tried, size_t all_failed, size_t all_tried);
