/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/origin.h"

/* Of cp_command_line: the recorded commands that `changes` reach, filled in from `whole`. */
GArray *cp_changed_commands(const cp_origin *origin, const cp_config *changes,
			    const cp_config *whole);
