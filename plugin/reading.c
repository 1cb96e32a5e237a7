/* SPDX-License-Identifier: MIT */
#include "plugin/reading.h"

const cp_parameter cp_reading_parameters[] = {
	{0},
};
