/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* The LTTng session daemon that this process and its children talk to. */
typedef struct {
	/* 0 unless it was started here. */
	GPid pid;
	char *private_home;
} cp_daemon;

/*
 * Uses the daemon that is running, or starts one. An ordinary user's new daemon is private: it has
 * a temporary LTTNG_HOME, which is put in this process's environment, and it ends with this process
 * even after a kill.
 */
gboolean cp_daemon_ensure(cp_daemon *daemon, GError **error);

/* Stops the daemon if it was started here and nobody else has a session in it. */
void cp_daemon_clear(cp_daemon *daemon);
