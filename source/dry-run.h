/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * Whether `attempt` returns TRUE in a silent child process. It is for libraries that trust their
 * input, so that one changed byte can crash them.
 */
gboolean cp_survives_dry_run(gboolean (*attempt)(void *data), void *data);
