/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <string.h>

/* What the names of a server's metrics, counts and sampled functions start with. */
#define CP_SERVER_PREFIX "server."

/*
 * A trace names no process's parent, and a worker may end before anybody has seen it. So each
 * process says whose it is as it registers with LTTng-UST, before its first event: in a session
 * whose name starts thus, only the server's tree lacks this variable, and so lists its binaries in
 * its state dump. A fork that does not register again keeps its parent's vpid.
 */
#define CP_SERVER_SESSION_PREFIX "causalperf-server-"
#define CP_NO_BINARIES_VARIABLE "LTTNG_UST_WITHOUT_BADDR_STATEDUMP"
#define CP_REGISTRATION_EVENT "lttng_ust_statedump:start"
#define CP_BINARY_EVENT "lttng_ust_statedump:bin_info"

/* The name without CP_SERVER_PREFIX. It points into `name`. */
static inline const char *cp_without_server_prefix(const char *name)
{
	return g_str_has_prefix(name, CP_SERVER_PREFIX) ? name + strlen(CP_SERVER_PREFIX) : name;
}
