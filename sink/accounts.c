/* SPDX-License-Identifier: MIT */
#include "sink/accounts.h"

#include <math.h>

#include "sink/running-sums.h"

#define EVERY_HOST SIZE_MAX
/* So many windows are quicker to credit one by one. */
#define FEW_MEMBERS 8
/* Larger amounts would cost a running sum its exactness. */
#define MAX_RUNNING_AMOUNT 0x1p62

typedef struct {
	size_t input;
	size_t host;
	/* A process or a thread; 0 where the scope is all. */
	int64_t owner;
} account_key;

struct cp_account {
	account_key key;
	GQueue members;
	/* Amounts by column that the members have yet to get, and the columns that have some. */
	GArray *pending;
	GArray *touched;
	/* NULL until there are many members. Each one that opens gets the next mark. */
	cp_running_sums *sums;
	uint64_t mark;
	int64_t last_begin_ns;
	int64_t last_end_ns;
};

struct cp_accounts {
	const cp_reading *reading;
	GHashTable *by_key;
	/* The accounts that have no owner. They are few, so they are searched in turn. */
	GPtrArray *shared;
	GPtrArray *selected;
	/* Where the scope is all, the selection holds for this trace until a window opens or
	 * closes. */
	const cp_trace *selected_for;
	/* Of gboolean, by host. */
	GArray *reserved_hosts;
	uint64_t *ownerless_count;
	/* Of cp_subtotal: those with something on them. */
	GPtrArray *subtotals;
	int64_t latest_begin_ns;
};

static void book_subtotals(cp_accounts *accounts);

static guint hash_key(const void *data)
{
	const account_key *key = data;

	return (guint)key->owner * 31 + (guint)key->host * 7 + (guint)key->input;
}

static gboolean equal_keys(const void *left_key, const void *right_key)
{
	const account_key *left = left_key;
	const account_key *right = right_key;

	return left->owner == right->owner && left->host == right->host &&
	       left->input == right->input;
}

static void free_account(void *data)
{
	cp_account *account = data;

	g_array_unref(account->pending);
	g_array_unref(account->touched);
	g_clear_pointer(&account->sums, cp_running_sums_free);
	g_free(account);
}

cp_accounts *cp_accounts_new(const cp_reading *reading, uint64_t *ownerless_count)
{
	cp_accounts *accounts = g_new0(cp_accounts, 1);

	accounts->reading = reading;
	accounts->ownerless_count = ownerless_count;
	accounts->by_key = g_hash_table_new_full(hash_key, equal_keys, NULL, free_account);
	accounts->shared = g_ptr_array_new();
	accounts->selected = g_ptr_array_new();
	accounts->subtotals = g_ptr_array_new();
	accounts->reserved_hosts = g_array_new(FALSE, TRUE, sizeof(gboolean));
	return accounts;
}

void cp_accounts_free(cp_accounts *accounts)
{
	g_hash_table_unref(accounts->by_key);
	g_ptr_array_unref(accounts->shared);
	g_ptr_array_unref(accounts->selected);
	g_ptr_array_unref(accounts->subtotals);
	g_array_unref(accounts->reserved_hosts);
	g_free(accounts);
}

void cp_accounts_reserve_host(cp_accounts *accounts, size_t host)
{
	book_subtotals(accounts);
	if (host >= accounts->reserved_hosts->len) {
		g_array_set_size(accounts->reserved_hosts, host + 1);
	}
	g_array_index(accounts->reserved_hosts, gboolean, host) = TRUE;
	accounts->selected_for = NULL;
}

void cp_accounts_release_hosts(cp_accounts *accounts)
{
	book_subtotals(accounts);
	g_array_set_size(accounts->reserved_hosts, 0);
	accounts->selected_for = NULL;
}

static double *amount_in(GArray *amounts, size_t column)
{
	if (G_UNLIKELY(column >= amounts->len)) {
		g_array_set_size(amounts, column + 1);
	}
	return &g_array_index(amounts, double, column);
}

void cp_window_totals_add(cp_window_totals *totals, size_t column, double amount)
{
	cp_amount *amounts = (cp_amount *)totals->amounts->data;
	size_t low = 0;

	for (size_t high = totals->amounts->len; low < high;) {
		const size_t middle = (low + high) / 2;

		if (amounts[middle].column == column) {
			amounts[middle].amount += amount;
			return;
		}
		if (amounts[middle].column < column) {
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	g_array_insert_vals(totals->amounts, low, &(cp_amount){column, amount}, 1);
}

static void take_sum(void *totals, size_t column, double amount)
{
	cp_window_totals_add(totals, column, amount);
}

void cp_window_totals_clear(cp_window_totals *totals)
{
	g_clear_pointer(&totals->amounts, g_array_unref);
	g_clear_pointer(&totals->samples, g_ptr_array_unref);
}

static void credit_members(cp_account *account, size_t column, double amount)
{
	if (account->members.length > FEW_MEMBERS && fabs(amount) < MAX_RUNNING_AMOUNT) {
		account->sums = account->sums ? account->sums : cp_running_sums_new();
		cp_running_sums_add(account->sums, column, amount, account->mark,
				    ((const cp_window_totals *)account->members.head->data)->mark);
		return;
	}
	for (const GList *link = account->members.head; link; link = link->next) {
		cp_window_totals_add(link->data, column, amount);
	}
}

static void settle(cp_account *account)
{
	for (size_t index = 0; index < account->touched->len; index++) {
		const size_t column = g_array_index(account->touched, size_t, index);
		double *pending = amount_in(account->pending, column);

		if (*pending != 0) {
			credit_members(account, column, *pending);
		}
		*pending = 0;
	}
	g_array_set_size(account->touched, 0);
}

static cp_account *ensure_account(cp_accounts *accounts, account_key key)
{
	cp_account *account = g_hash_table_lookup(accounts->by_key, &key);

	if (!account) {
		account = g_new0(cp_account, 1);
		account->key = key;
		account->pending = g_array_new(FALSE, TRUE, sizeof(double));
		account->touched = g_array_new(FALSE, FALSE, sizeof(size_t));
		account->last_end_ns = CP_NO_TIME;
		g_hash_table_insert(accounts->by_key, &account->key, account);
		if (accounts->reading->scope == CP_SCOPE_ALL) {
			g_ptr_array_add(accounts->shared, account);
		}
	}
	return account;
}

void cp_accounts_open(cp_accounts *accounts, cp_window_totals *totals, const cp_window *window,
		      size_t input, gboolean holds_whole_input)
{
	const int64_t owners[] = {
		[CP_SCOPE_ALL] = 0,
		[CP_SCOPE_PROCESS] = window->pid,
		[CP_SCOPE_THREAD] = window->tid,
	};
	const size_t host = holds_whole_input ? EVERY_HOST : window->host;
	cp_account *account;

	book_subtotals(accounts);
	account = ensure_account(accounts, (account_key){input, host, owners[window->scope]});
	settle(account);
	*totals = (cp_window_totals){
		.window = window,
		.amounts = g_array_new(FALSE, FALSE, sizeof(cp_amount)),
		.samples = g_ptr_array_new_with_free_func((GDestroyNotify)cp_histogram_free),
		.account = account,
		.mark = ++account->mark,
		.link.data = totals,
	};
	for (size_t index = 0; index < accounts->reading->percentiles->len; index++) {
		g_ptr_array_add(totals->samples, cp_histogram_new());
	}
	g_queue_push_tail_link(&account->members, &totals->link);
	account->last_begin_ns = window->begin_ns;
	accounts->latest_begin_ns = window->begin_ns;
	accounts->selected_for = NULL;
	if (!holds_whole_input) {
		cp_accounts_reserve_host(accounts, host);
	}
}

gboolean cp_accounts_close(cp_accounts *accounts, cp_window_totals *totals, gboolean is_finished)
{
	cp_account *account = totals->account;
	const gboolean overlaps = is_finished && totals->window->begin_ns < account->last_end_ns;

	book_subtotals(accounts);
	settle(account);
	if (is_finished && account->sums) {
		cp_running_sums_since(account->sums, totals->mark, take_sum, totals);
	}
	g_queue_unlink(&account->members, &totals->link);
	accounts->selected_for = NULL;
	if (is_finished) {
		account->last_end_ns = totals->window->end_ns;
	}
	if (g_queue_is_empty(&account->members)) {
		g_ptr_array_remove(accounts->shared, account);
		g_hash_table_remove(accounts->by_key, &account->key);
	}
	return overlaps;
}

static gboolean reaches(const cp_accounts *accounts, const account_key *key, const cp_trace *trace)
{
	const GArray *reserved = accounts->reserved_hosts;

	return key->input == trace->input &&
	       (key->host == trace->host || key->host == EVERY_HOST ||
		trace->host >= reserved->len || !g_array_index(reserved, gboolean, trace->host));
}

gboolean cp_accounts_reach(const cp_accounts *accounts, const cp_window_totals *totals,
			   const cp_trace *trace)
{
	return reaches(accounts, &totals->account->key, trace);
}

static void select_owner(cp_accounts *accounts, const cp_event *event)
{
	const cp_trace *trace = event->class->trace;
	const gboolean is_thread = accounts->reading->scope == CP_SCOPE_THREAD;
	const account_key key = {trace->input, trace->host,
				 is_thread ? cp_event_tid(event) : cp_event_pid(event)};
	cp_account *account = g_hash_table_lookup(accounts->by_key, &key);

	*accounts->ownerless_count += key.owner == CP_UNKNOWN;
	if (account) {
		g_ptr_array_add(accounts->selected, account);
	}
}

G_GNUC_NO_INLINE static void select_anew(cp_accounts *accounts, const cp_event *event)
{
	g_ptr_array_set_size(accounts->selected, 0);
	if (accounts->reading->scope == CP_SCOPE_ALL) {
		accounts->selected_for = event->class->trace;
	} else if (g_hash_table_size(accounts->by_key) > 0) {
		select_owner(accounts, event);
	}
	for (size_t index = 0; index < accounts->shared->len; index++) {
		cp_account *account = accounts->shared->pdata[index];

		if (reaches(accounts, &account->key, event->class->trace)) {
			g_ptr_array_add(accounts->selected, account);
		}
	}
}

gboolean cp_accounts_select(cp_accounts *accounts, const cp_event *event)
{
	if (accounts->selected_for != event->class->trace) {
		select_anew(accounts, event);
	}
	return accounts->selected->len > 0;
}

static inline void add_pending(cp_account *account, size_t column, double amount)
{
	double *pending = amount_in(account->pending, column);

	if (G_UNLIKELY(*pending == 0)) {
		/* A sum that keeps returning to zero would list its column without end. */
		if (account->touched->len > 2 * account->pending->len) {
			settle(account);
		}
		g_array_append_val(account->touched, column);
	}
	*pending += amount;
}

void cp_accounts_add(cp_accounts *accounts, size_t column, double amount)
{
	for (size_t index = 0; index < accounts->selected->len; index++) {
		add_pending(accounts->selected->pdata[index], column, amount);
	}
}

void cp_accounts_list_subtotal(cp_accounts *accounts, cp_subtotal *subtotal)
{
	subtotal->is_listed = TRUE;
	g_ptr_array_add(accounts->subtotals, subtotal);
}

static void book_subtotals(cp_accounts *accounts)
{
	for (size_t position = 0; position < accounts->subtotals->len; position++) {
		cp_subtotal *subtotal = accounts->subtotals->pdata[position];

		for (size_t index = 0; index < accounts->shared->len; index++) {
			cp_account *account = accounts->shared->pdata[index];

			if (reaches(accounts, &account->key, subtotal->trace)) {
				add_pending(account, subtotal->column,
					    (double)subtotal->count + subtotal->amount);
			}
		}
		subtotal->count = 0;
		subtotal->amount = 0;
		subtotal->is_listed = FALSE;
	}
	g_ptr_array_set_size(accounts->subtotals, 0);
}

const int64_t *cp_accounts_latest_begin_ns(const cp_accounts *accounts)
{
	return &accounts->latest_begin_ns;
}

static gboolean began_by(const cp_accounts *accounts, int64_t begin_ns, int64_t since_ns)
{
	return begin_ns <= since_ns || accounts->reading->slice_ns > 0;
}

static gboolean holds(const GList *member, int64_t since_ns)
{
	return ((const cp_window_totals *)member->data)->window->begin_ns <= since_ns;
}

/* Credits the older members, or credits all and debits the younger, whichever are fewer. */
static void credit_older(cp_account *account, size_t column, double amount, int64_t since_ns)
{
	const GList *older = account->members.head;
	const GList *younger = account->members.tail;

	while (older && younger && holds(older, since_ns) && !holds(younger, since_ns)) {
		older = older->next;
		younger = younger->prev;
	}
	if (older && !holds(older, since_ns)) {
		for (older = older->prev; older; older = older->prev) {
			cp_window_totals_add(older->data, column, amount);
		}
		return;
	}
	add_pending(account, column, amount);
	for (younger = younger ? younger->next : NULL; younger; younger = younger->next) {
		cp_window_totals_add(younger->data, column, -amount);
	}
}

void cp_accounts_add_since(cp_accounts *accounts, size_t column, double amount, int64_t since_ns)
{
	for (size_t index = 0; index < accounts->selected->len; index++) {
		cp_account *account = accounts->selected->pdata[index];

		if (began_by(accounts, account->last_begin_ns, since_ns)) {
			add_pending(account, column, amount);
		} else {
			credit_older(account, column, amount, since_ns);
		}
	}
}

void cp_accounts_sample(cp_accounts *accounts, size_t percentile, double value, int64_t since_ns)
{
	for (size_t index = 0; index < accounts->selected->len; index++) {
		const cp_account *account = accounts->selected->pdata[index];

		for (const GList *link = account->members.head; link; link = link->next) {
			const cp_window_totals *totals = link->data;

			if (began_by(accounts, totals->window->begin_ns, since_ns)) {
				cp_histogram_add(totals->samples->pdata[percentile], value);
			}
		}
	}
}
