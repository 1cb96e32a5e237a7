/* SPDX-License-Identifier: MIT */
#include "table/conditions.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "table/chance.h"
#include "table/folding.h"
#include "table/suite.h"

/* A setting with more values than this switches nothing. */
#define MAX_PARENT_LEVELS 64
/* Blanks that match a setting exactly need little proof: the other reading drops their rows. */
#define BLANK_LEVEL 0.11
#define MAX_NAMED 4

/* How plainly a cell says "does not apply". */
typedef enum {
	MARK_VALUE,
	/* It can be a value too: 0, -1, off. */
	MARK_OFF,
	MARK_NONE,
	MARK_BLANK,
} idle_mark;

typedef struct switchable switchable;

/* An option or a fixed variable. */
struct switchable {
	cp_column *column;
	/* The plainest mark among its cells, and the rows that have it. */
	idle_mark mark;
	guint8 *is_idle;
	size_t idle_count;
	/* Whether its other cells are numbers, and how many values they have. */
	gboolean is_numeric;
	size_t value_count;
	/* Of dependency. */
	GArray *dependencies;
};

typedef struct {
	const switchable *parent;
	/* The rows in which the parent switches the setting off. */
	guint8 *is_off;
} dependency;

typedef struct {
	size_t row_count;
	/* Those likeliest to depend on another come first. */
	GPtrArray *settings;
	guint8 *is_fresh;
} condition_search;

static idle_mark mark_of(const char *text)
{
	static const char *const nones[] = {"none", "nil", "unused", "unset", "--", NULL};
	static const char *const offs[] = {"0",     "0.0", "-1",       "off",
					   "false", "no",  "disabled", NULL};

	if (cp_is_blank(text)) {
		return MARK_BLANK;
	}
	if (cp_is_among(text, nones)) {
		return MARK_NONE;
	}
	return cp_is_among(text, offs) ? MARK_OFF : MARK_VALUE;
}

static void clear_dependency(void *data)
{
	g_free(((dependency *)data)->is_off);
}

static void free_setting(void *data)
{
	g_free(((switchable *)data)->is_idle);
	g_array_unref(((switchable *)data)->dependencies);
	g_free(data);
}

/* A missing cell has slot 0, and each level the next. */
static size_t slot_of(const switchable *own, size_t row)
{
	return cp_column_levels(own->column)[row] + 1;
}

static switchable *setting_new(cp_column *column, size_t row_count)
{
	const size_t level_count = cp_column_level_count(column);
	g_autofree idle_mark *marks = g_new(idle_mark, level_count + 1);
	switchable *own = g_new0(switchable, 1);
	size_t idle_slot = 0;

	own->column = column;
	own->is_idle = g_new(guint8, row_count);
	own->is_numeric = TRUE;
	own->dependencies = g_array_new(FALSE, FALSE, sizeof(dependency));
	g_array_set_clear_func(own->dependencies, clear_dependency);
	for (size_t slot = 0; slot <= level_count; slot++) {
		marks[slot] = mark_of(slot ? cp_column_level(column, slot - 1) : NULL);
	}
	for (size_t row = 0; row < row_count; row++) {
		const size_t slot = slot_of(own, row);

		/* Levels are sorted, so of -1 and 0 it is -1. */
		if (marks[slot] > own->mark || (marks[slot] == own->mark && slot < idle_slot)) {
			own->mark = marks[slot];
			idle_slot = slot;
		}
	}
	for (size_t row = 0; row < row_count; row++) {
		const size_t slot = slot_of(own, row);

		own->is_idle[row] = own->mark == MARK_BLANK ? marks[slot] == MARK_BLANK
							    : own->mark && slot == idle_slot;
		own->idle_count += own->is_idle[row];
		own->is_numeric &= own->is_idle[row] || !isnan(cp_column_numbers(column)[row]);
	}
	own->value_count = level_count - (own->mark && idle_slot > 0);
	return own;
}

static int compare_settings(const void *left_setting, const void *right_setting)
{
	const switchable *left = *(const switchable *const *)left_setting;
	const switchable *right = *(const switchable *const *)right_setting;

	if (left->mark != right->mark) {
		return left->mark > right->mark ? -1 : 1;
	}
	if (left->idle_count != right->idle_count) {
		return left->idle_count > right->idle_count ? -1 : 1;
	}
	if (left->value_count < 2 || right->value_count < 2) {
		if ((left->value_count < 2) != (right->value_count < 2)) {
			return left->value_count < 2 ? 1 : -1;
		}
	} else if (left->is_numeric != right->is_numeric) {
		return left->is_numeric ? -1 : 1;
	}
	return strcmp(cp_column_header(left->column), cp_column_header(right->column));
}

/* `seen` holds the settings that have been asked already. */
static gboolean depends_on(const switchable *own, const switchable *other, GHashTable *seen)
{
	gboolean is_so = own == other;

	if (!g_hash_table_add(seen, (void *)own)) {
		return FALSE;
	}
	for (size_t index = 0; !is_so && index < own->dependencies->len; index++) {
		is_so = depends_on(g_array_index(own->dependencies, dependency, index).parent,
				   other, seen);
	}
	return is_so;
}

/* A bit for each slot of a parent. */
typedef guint64 slot_set;

G_STATIC_ASSERT(MAX_PARENT_LEVELS <= 8 * sizeof(slot_set));

/* The parent's slots in all of whose rows the child is idle. */
static slot_set find_idle_slots(const condition_search *search, const switchable *child,
				const switchable *parent)
{
	const slot_set levels = (((slot_set)1 << cp_column_level_count(parent->column)) - 1) << 1;
	slot_set seen = 0;
	slot_set busy = 0;

	for (size_t row = 0; row < search->row_count; row++) {
		const slot_set slot = (slot_set)1 << slot_of(parent, row);

		seen |= slot;
		busy |= child->is_idle[row] ? 0 : slot;
		/* A blank parent alone explains nothing. */
		if ((busy & levels) == levels) {
			return 0;
		}
	}
	return seen & ~busy;
}

/* What the rows say of "the child does not apply in these". */
typedef struct {
	size_t off;
	size_t idle;
	size_t total;
} row_counts;

static void count_row(row_counts *counts, gboolean is_off, gboolean is_idle)
{
	counts->off += is_off;
	counts->idle += is_idle;
	counts->total++;
}

/*
 * How many more of the child's idle rows a parent explains, or 0 if that may be chance. A mark that
 * is a value too must match exactly, or else the parent must be off itself: in a plan that changes
 * one option at a time, each is 0 while another is on.
 */
static size_t weigh_parent(const condition_search *search, const switchable *child,
			   const switchable *parent, slot_set slots, const guint8 *is_explained)
{
	const double log_tries = cp_log_ways(cp_column_level_count(parent->column) + (slots & 1),
					     __builtin_popcountll(slots));
	row_counts all = {0};
	row_counts fresh = {0};
	gboolean is_parent_off = TRUE;
	gboolean is_parent_blank = TRUE;
	double level = CP_COINCIDENCE_LEVEL / search->settings->len;

	for (size_t row = 0; row < search->row_count; row++) {
		const gboolean is_off = (slots >> slot_of(parent, row) & 1) != 0;

		is_parent_off &= !is_off || parent->is_idle[row];
		is_parent_blank &= !is_off || (parent->is_idle[row] && parent->mark == MARK_BLANK);
		if (!is_explained[row]) {
			count_row(&all, is_off, child->is_idle[row]);
		}
		if (!is_explained[row] && search->is_fresh[row]) {
			count_row(&fresh, is_off, child->is_idle[row]);
		}
	}
	if (is_parent_blank) {
		return 0;
	}
	if (child->mark == MARK_BLANK) {
		level = all.off == all.idle ? BLANK_LEVEL : level;
	} else if (all.off == all.idle ? child->value_count < 2 : !is_parent_off) {
		return 0;
	} else if (all.off != all.idle || !is_parent_off) {
		all = (row_counts){fresh.off, fresh.idle, fresh.total};
		level /= search->settings->len;
	}
	return cp_chance_within(all.off, all.idle, all.total) * exp(log_tries) < level ? all.off
										       : 0;
}

static gboolean may_switch(const switchable *parent, const switchable *child)
{
	const gboolean is_fixed = cp_column_role(child->column) == CP_ROLE_FIXED;

	return parent != child && cp_column_level_count(parent->column) < MAX_PARENT_LEVELS &&
	       (!is_fixed || cp_column_role(parent->column) == CP_ROLE_FIXED) &&
	       (child->mark == MARK_BLANK || cp_column_role(parent->column) == CP_ROLE_OPTION);
}

/* Adds the parent that explains most of what is left. Of equals, the least likely child wins. */
static gboolean add_parent(const condition_search *search, switchable *child, guint8 *is_explained)
{
	dependency best = {0};
	slot_set best_slots = 0;
	size_t most = 1;

	for (size_t index = 0; index < search->settings->len; index++) {
		const switchable *parent = search->settings->pdata[index];
		const slot_set slots =
			may_switch(parent, child) ? find_idle_slots(search, child, parent) : 0;
		const size_t count =
			slots ? weigh_parent(search, child, parent, slots, is_explained) : 0;
		g_autoptr(GHashTable) seen = count >= most ? g_hash_table_new(NULL, NULL) : NULL;

		if (seen && !depends_on(parent, child, seen)) {
			best.parent = parent;
			best_slots = slots;
			most = count;
		}
	}
	if (!best.parent) {
		return FALSE;
	}
	best.is_off = g_new(guint8, search->row_count);
	for (size_t row = 0; row < search->row_count; row++) {
		best.is_off[row] = best_slots >> slot_of(best.parent, row) & 1;
		is_explained[row] |= best.is_off[row];
	}
	g_array_append_val(child->dependencies, best);
	return TRUE;
}

/* Returns what the first of those cells held. */
static char *mark_cells(const condition_search *search, const switchable *child)
{
	char *spelling = NULL;

	for (size_t index = 0; index < child->dependencies->len; index++) {
		const guint8 *is_off = g_array_index(child->dependencies, dependency, index).is_off;

		for (size_t row = 0; row < search->row_count; row++) {
			const char *text = cp_column_text(child->column, row);

			if (is_off[row]) {
				spelling = spelling ? spelling : g_strdup(text ? text : "");
				cp_column_set_text(child->column, row, CP_NOT_APPLICABLE);
			}
		}
	}
	return spelling;
}

/* Blanks that no parent explains are missing, however they were written. */
static void clear_stray_blanks(const condition_search *search, const switchable *child)
{
	for (size_t row = 0; row < search->row_count; row++) {
		gboolean is_stray = child->is_idle[row] && child->mark == MARK_BLANK;

		for (size_t index = 0; is_stray && index < child->dependencies->len; index++) {
			is_stray =
				!g_array_index(child->dependencies, dependency, index).is_off[row];
		}
		if (is_stray && child->dependencies->len > 0) {
			cp_column_set_text(child->column, row, NULL);
		}
	}
}

/* A benchmark that lacks an argument has none, whatever the other benchmarks have. */
static void fill_blanks(const condition_search *search, const switchable *child)
{
	for (size_t row = 0; row < search->row_count; row++) {
		if (!cp_column_text(child->column, row)) {
			cp_column_set_text(child->column, row, CP_NOT_APPLICABLE);
		}
	}
}

static void free_condition(void *data)
{
	cp_condition *condition = data;

	g_free(condition->option);
	g_free(condition->parent);
	g_ptr_array_unref(condition->values);
	g_free(condition->spelling);
	g_free(condition);
}

static cp_condition *condition_new(const condition_search *search, const switchable *child,
				   const dependency *link, const char *spelling)
{
	const cp_column *parent = link->parent->column;
	g_autofree gboolean *is_off = g_new0(gboolean, cp_column_level_count(parent) + 1);
	cp_condition *condition = g_new(cp_condition, 1);

	condition->option = g_strdup(cp_column_name(child->column));
	condition->parent = g_strdup(cp_column_name(parent));
	condition->spelling = g_strdup(spelling);
	condition->values = g_ptr_array_new_null_terminated(0, g_free, TRUE);
	for (size_t row = 0; row < search->row_count; row++) {
		is_off[slot_of(link->parent, row)] |= link->is_off[row];
	}
	for (size_t level = 0; level < cp_column_level_count(parent); level++) {
		if (is_off[level + 1]) {
			g_ptr_array_add(condition->values,
					g_strdup(cp_column_level(parent, level)));
		}
	}
	return condition;
}

static void warn_of_conditions(const GPtrArray *conditions, cp_warnings *warnings)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t index = 0; index < MIN(conditions->len, MAX_NAMED); index++) {
		const cp_condition *condition = conditions->pdata[conditions->len - 1 - index];
		g_autofree char *values = g_strjoinv(" or ", (GStrv)condition->values->pdata);

		g_string_append_printf(list, "%s%s does not apply when %s is %s", index ? "; " : "",
				       condition->option, condition->parent, values);
	}
	if (conditions->len > MAX_NAMED) {
		g_string_append_printf(list, "; and %u more", conditions->len - MAX_NAMED);
	}
	if (conditions->len > 0) {
		cp_warn(warnings, "conditional-option",
			"%s. Those windows are kept, and an option changes only those where it applies.",
			list->str);
	}
}

static GPtrArray *list_settings(const cp_table *table)
{
	GPtrArray *settings = g_ptr_array_new_with_free_func(free_setting);

	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		cp_column *column = cp_table_column(table, index);

		if (cp_column_role(column) == CP_ROLE_OPTION ||
		    cp_column_role(column) == CP_ROLE_FIXED) {
			g_ptr_array_add(settings, setting_new(column, cp_table_row_count(table)));
		}
	}
	g_ptr_array_sort(settings, compare_settings);
	return settings;
}

GPtrArray *cp_find_conditions(cp_table *table, const char *const *independent,
			      cp_warnings *warnings)
{
	g_autoptr(GPtrArray) settings = list_settings(table);
	g_autofree guint8 *is_fresh = cp_find_fresh_rows(table);
	g_autoptr(GPtrArray) spellings = g_ptr_array_new_with_free_func(g_free);
	const condition_search search = {cp_table_row_count(table), settings, is_fresh};
	const gboolean is_suite = cp_table_bookkeeping(table, CP_BENCHMARK_HEADER) != NULL;
	GPtrArray *conditions = g_ptr_array_new_with_free_func(free_condition);

	for (size_t index = 0; index < settings->len; index++) {
		switchable *child = settings->pdata[index];
		g_autofree guint8 *is_explained = g_new0(guint8, search.row_count);
		const gboolean may_be_off = cp_column_role(child->column) == CP_ROLE_OPTION &&
					    !cp_column_is_listed(child->column, independent);

		while (child->idle_count > 0 && child->idle_count < search.row_count &&
		       (may_be_off || child->mark == MARK_BLANK) &&
		       add_parent(&search, child, is_explained)) {
		}
	}
	for (size_t index = 0; index < settings->len; index++) {
		g_ptr_array_add(spellings, mark_cells(&search, settings->pdata[index]));
		(is_suite ? fill_blanks : clear_stray_blanks)(&search, settings->pdata[index]);
	}
	for (size_t index = 0; index < settings->len; index++) {
		const switchable *child = settings->pdata[index];

		for (size_t link = 0; link < child->dependencies->len; link++) {
			g_ptr_array_add(
				conditions,
				condition_new(&search, child,
					      &g_array_index(child->dependencies, dependency, link),
					      spellings->pdata[index]));
		}
	}
	/* That each benchmark has arguments of its own is no news. */
	warn_of_conditions(conditions, is_suite ? NULL : warnings);
	return conditions;
}
