/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "analysis/verify/verification.h"

/* Whether these settings can be run, and would change something. */
typedef gboolean (*cp_can_try)(const cp_config *set, void *data);

/*
 * Ranks the study, and adds to the verification its `top` settings for the first objective, its
 * best combination, and the smallest combinations that should reach the targets. Each gets its
 * predictions. The request has no queries.
 */
gboolean cp_choose_candidates(cp_verification *verification, const cp_rank_request *request,
			      size_t top, cp_can_try can_try, void *data, cp_warnings *warnings,
			      GError **error);

/*
 * Configurations of the study's windows, with the baseline's settings over them, that together are
 * as like the whole study as `count` of them can be (Chen, Welling and Smola's kernel herding).
 */
GPtrArray *cp_choose_backgrounds(const cp_study *study, const cp_config *baseline, size_t count);
