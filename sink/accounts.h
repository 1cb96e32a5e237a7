/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/histogram.h"
#include "sink/reading.h"

/*
 * Credits each event to the open windows that hold it. Windows that hold the same events share an
 * account, which is settled only when one of them begins or ends, so an event costs the same
 * however many windows overlap. Where many do, settling goes into running sums, so a window does
 * too.
 */
typedef struct cp_accounts cp_accounts;
typedef struct cp_account cp_account;

typedef struct {
	size_t column;
	double amount;
} cp_amount;

/* What one window has been credited with. */
typedef struct {
	const cp_window *window;
	/* Of cp_amount, in the order of the columns; whole once it is closed. */
	GArray *amounts;
	/* Of cp_histogram, one for each percentile. */
	GPtrArray *samples;
	cp_account *account;
	/* Where it began in the account's running sums. */
	uint64_t mark;
	GList link;
} cp_window_totals;

/* It counts the events that come while windows are open, but name no owner for the scope. */
cp_accounts *cp_accounts_new(const cp_reading *reading, uint64_t *ownerless_count);
void cp_accounts_free(cp_accounts *accounts);

/* Says that a host makes its own windows. The events of other hosts count in everybody's. */
void cp_accounts_reserve_host(cp_accounts *accounts, size_t host);
void cp_accounts_release_hosts(cp_accounts *accounts);

/* Starts crediting a window with the events in its scope, or with all those of its input. */
void cp_accounts_open(cp_accounts *accounts, cp_window_totals *totals, const cp_window *window,
		      size_t input, gboolean holds_whole_input);
/* Settles the totals. Returns whether a finished window shared events with an earlier one. */
gboolean cp_accounts_close(cp_accounts *accounts, cp_window_totals *totals, gboolean is_finished);

void cp_window_totals_add(cp_window_totals *totals, size_t column, double amount);
void cp_window_totals_clear(cp_window_totals *totals);

/* Whether an open window can hold events of this trace. */
gboolean cp_accounts_reach(const cp_accounts *accounts, const cp_window_totals *totals,
			   const cp_trace *trace);

/* Amounts that are kept at hand, and booked only when a window is about to begin or end. */
typedef struct {
	const cp_trace *trace;
	size_t column;
	/* Both count. Adding to an integer is quicker. */
	uint64_t count;
	double amount;
	gboolean is_listed;
} cp_subtotal;

void cp_accounts_list_subtotal(cp_accounts *accounts, cp_subtotal *subtotal);

/* Does what cp_accounts_select() and cp_accounts_add() do, for less, where the scope is all. */
static inline void cp_subtotal_add(cp_accounts *accounts, cp_subtotal *subtotal, double amount)
{
	if (G_UNLIKELY(!subtotal->is_listed)) {
		cp_accounts_list_subtotal(accounts, subtotal);
	}
	subtotal->amount += amount;
}

static inline void cp_subtotal_count(cp_accounts *accounts, cp_subtotal *subtotal)
{
	if (G_UNLIKELY(!subtotal->is_listed)) {
		cp_accounts_list_subtotal(accounts, subtotal);
	}
	subtotal->count++;
}

/* The begin of the latest window. What began since then began within every open one. */
const int64_t *cp_accounts_latest_begin_ns(const cp_accounts *accounts);

/* Chooses the windows that hold this event, for the calls below. FALSE if there are none. */
gboolean cp_accounts_select(cp_accounts *accounts, const cp_event *event);

void cp_accounts_add(cp_accounts *accounts, size_t column, double amount);
/* For what began at `since_ns`: windows that began later get nothing, unless they are slices. */
void cp_accounts_add_since(cp_accounts *accounts, size_t column, double amount, int64_t since_ns);
void cp_accounts_sample(cp_accounts *accounts, size_t percentile, double value, int64_t since_ns);
