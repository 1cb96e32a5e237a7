/* SPDX-License-Identifier: MIT */
#pragma once

/* What function traces and samples judge alike. */

/* For a single pair of runs: what counts as gross, and how much more than Poisson counts vary. */
#define CP_GROSS_RATIO 1.5
#define CP_ASSUMED_OVERDISPERSION 4.0
/* A common factor of all functions' times beyond this is worth saying. */
#define CP_NOTABLE_PACE 1.15
/* So many are shown when nothing passes. */
#define CP_CANDIDATE_COUNT 3
