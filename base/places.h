/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/space.h"

/*
 * For each of a variable's levels, its place from 0: among numbers in rising order, and else as
 * listed. The caller frees them.
 */
int *cp_space_places(const cp_space *space, size_t variable);
