/* SPDX-License-Identifier: MIT */
#pragma once

#include "plugin/settings.h"

/* How traces become windows: the parameters of everything that reads a trace. */
extern const cp_parameter cp_reading_parameters[];
