/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/requests/activity.h"

/*
 * Finds each socket's other end: by the addresses in its packets, or else by whom its messages
 * wake. Then settles which end is the server: the one that accepted, or that has the fixed port.
 */
void cp_pair_sockets(cp_activity *activity);
