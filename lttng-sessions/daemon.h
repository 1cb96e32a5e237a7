/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* The LTTng session daemon that this process and its children talk to. */
typedef struct cp_daemon cp_daemon;

/*
 * Uses the daemon that is running, or starts one. An ordinary user's new daemon is private: it has
 * a temporary LTTNG_HOME, which is put in this process's environment, and it ends with this process
 * even after a kill.
 */
cp_daemon *cp_daemon_ensure(GError **error);

/* Stops the daemon if it was started here and nobody else has a session in it. */
void cp_daemon_free(cp_daemon *daemon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_daemon, cp_daemon_free)
