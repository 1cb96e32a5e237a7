/* SPDX-License-Identifier: MIT */
#pragma once

#include "lttng-sessions/markers.h"
#include "lttng-sessions/profile.h"

/* A running LTTng session that records this process's markers. */
typedef struct cp_session cp_session;

/*
 * Makes a session that writes the profile's events to `folder`, with a daemon if there is none.
 * A session that a killed process left for the same path, but for its final number, is destroyed
 * first.
 */
cp_session *cp_session_create(const char *folder, const cp_profile *profile, gboolean has_server,
			      GError **error);

/* Uses somebody's session: enables the markers in it and starts it, if they have not. */
cp_session *cp_session_join(const char *name, GError **error);

/* Flushes and destroys a session that was made, and leaves a joined one as it was found. */
void cp_session_free(cp_session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_session, cp_session_free)

const cp_markers *cp_session_markers(const cp_session *session);

/*
 * Takes the server's environment, and returns one by which the trace tells its processes from the
 * others (table/server.h). It cannot in a joined session, with a profile that reads addresses, or
 * if `session` is NULL.
 */
GStrv cp_session_mark_server(const cp_session *session, GStrv environment);

/* Whether LTTng's kernel tracer records the profile's kernel events. */
gboolean cp_session_traces_kernel(const cp_session *session);

/* Fails if the session has gone or stopped, so that no run is taken for recorded when it is not. */
gboolean cp_session_check(const cp_session *session, GError **error);
