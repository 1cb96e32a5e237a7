/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/frame.h"

/*
 * Least squares on the factors, without interactions. It is too crude for the size of an effect,
 * but it shows exactly which options the plan cannot tell apart, and it serves any number of
 * events for the price of one.
 */
typedef struct cp_balance cp_balance;

/* Whether a frame has too many factors to adjust each for all the others, but rows to screen them.
 */
gboolean cp_needs_screening(const cp_frame *frame);

/*
 * On these rows of the frame, which it borrows. If that needs screening, a change is adjusted only
 * for the factors that predict the changed ones.
 */
cp_balance *cp_balance_new(const cp_frame *frame, const size_t *rows, size_t count);
/*
 * The same, but also for those that `is_kept` marks, which predict the objective (the double
 * selection of Belloni, Chernozhukov and Hansen). It borrows that too.
 */
cp_balance *cp_balance_new_keeping(const cp_frame *frame, const size_t *rows, size_t count,
				   const gboolean *is_kept);
void cp_balance_free(cp_balance *balance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_balance, cp_balance_free)

/* A weight per row: with any column, they give its change from choice `versus` to `choice`. */
double *cp_balance_weights(const cp_balance *balance, const double *choice, const double *versus);
/* The same with a curve for each changed quantity: a line through a valley may slope either way. */
double *cp_balance_curved_weights(const cp_balance *balance, const double *choice,
				  const double *versus);

/* The names of the other factors that this change cannot be told from, then NULL. */
const char **cp_balance_aliases(const cp_balance *balance, const double *choice,
				const double *versus);
