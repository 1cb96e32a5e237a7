/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/relate/sampled.h"

/*
 * Finds the steady nodes of a new profile, and sets its pace by them. Returns how much longer most
 * functions take on the bad side. That is the profile's pace, unless the sides were interleaved and
 * it is most of the slowdown: runs that took turns shared the machine, so it is then the code's.
 */
double cp_pace_find(cp_sampled_profile *profile, gboolean is_interleaved, double alpha);
