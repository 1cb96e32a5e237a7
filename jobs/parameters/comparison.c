/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/comparison.h"

#include "base/advice.h"
#include "base/error.h"
#include "jobs/inputs/inputs.h"
#include "sink/calls/filters.h"
#include "sink/calls/observer.h"

const cp_parameter cp_comparison_parameters[] = {
	{
		.name = "good",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "INPUT",
		.help = "Runs from before the change; may be given again, or with --bad be followed by "
			"more. The other input holds the bad ones.",
	},
	{
		.name = "bad",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "INPUT",
		.help = "Runs from after the change; may be given again, or be followed by more.",
		.command_only = TRUE,
	},
	{
		.name = "good-where",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "NAME=VALUE",
		.help = "The good windows are those with these values. In a single input, a side "
			"that is not described is all the rest.",
	},
	{
		.name = "bad-where",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "NAME=VALUE",
		.help = "The bad windows are those with these values.",
	},
	{
		.name = "ignore",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Options and fixed variables not to adjust for, such as a host name.",
	},
	CP_ALPHA_PARAMETER,
	{0},
};

static gboolean read_conditions(cp_comparison *comparison, const cp_settings *settings,
				GError **error)
{
	static const char *const names[CP_SIDE_COUNT] = {"good-where", "bad-where"};

	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		const char *text = cp_settings_text(settings, names[side]);

		comparison->conditions[side] = text ? cp_config_parse(text, error) : NULL;
		if (text && !comparison->conditions[side]) {
			g_prefix_error(error, cp_advice("--%s: "), names[side]);
			return FALSE;
		}
	}
	return TRUE;
}

/* A side whose trace is damaged has not counted the other's events, which would read as zeros. */
static cp_table *with_unknown_events(const cp_table *table, const cp_table *other)
{
	cp_table *copy = cp_table_new();

	cp_table_append(copy, table);
	for (size_t index = 0; index < cp_table_column_count(other); index++) {
		const cp_column *column = cp_table_column(other, index);

		if (cp_column_role(column) == CP_ROLE_EVENT &&
		    !cp_table_match(copy, cp_column_header(column))) {
			cp_table_ensure_column(copy, cp_column_header(column), CP_COLUMN_NUMBERS);
		}
	}
	return copy;
}

static const cp_table *table_of_side(cp_comparison *comparison, cp_side side)
{
	const cp_recording *own = comparison->recordings[side];
	const cp_recording *other =
		comparison->recordings[side == CP_SIDE_GOOD ? CP_SIDE_BAD : CP_SIDE_GOOD];

	if (own == other || !cp_warnings_have(cp_recording_warnings(own), "trace-damaged")) {
		return cp_recording_table(own);
	}
	comparison->padded[side] =
		with_unknown_events(cp_recording_table(own), cp_recording_table(other));
	return comparison->padded[side];
}

cp_comparison *cp_comparison_read(const cp_job *job, const cp_settings *settings,
				  const cp_recording *input, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_comparison) comparison = g_new0(cp_comparison, 1);
	const char *const *good_paths = cp_settings_list(settings, "good");

	if (!read_conditions(comparison, settings, error)) {
		return NULL;
	}
	if (*good_paths) {
		comparison->read_for_good = cp_inputs_read(good_paths, settings, job, error);
		if (!comparison->read_for_good) {
			return NULL;
		}
		cp_warnings_add_all(warnings, cp_recording_warnings(comparison->read_for_good));
	}
	comparison->recordings[CP_SIDE_GOOD] = *good_paths ? comparison->read_for_good : input;
	comparison->recordings[CP_SIDE_BAD] = input;
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		comparison->selections[side] = (cp_selection){
			table_of_side(comparison, side),
			comparison->conditions[side],
		};
	}
	return g_steal_pointer(&comparison);
}

void cp_comparison_free(cp_comparison *comparison)
{
	if (comparison) {
		cp_recording_free(comparison->read_for_good);
		cp_table_free(comparison->padded[CP_SIDE_GOOD]);
		cp_table_free(comparison->padded[CP_SIDE_BAD]);
		cp_config_free(comparison->conditions[CP_SIDE_GOOD]);
		cp_config_free(comparison->conditions[CP_SIDE_BAD]);
		g_free(comparison);
	}
}

gboolean cp_comparison_check_traced_alike(const cp_comparison *comparison, GError **error)
{
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		const cp_observer *observer = cp_recording_observer(comparison->recordings[side]);
		const cp_call_tree *own = cp_call_observer_tree(observer);
		const cp_call_tree *other =
			cp_call_observer_tree(cp_recording_observer(comparison->recordings[!side]));
		const cp_routine *missing = cp_find_filtered_out(other, own);
		const gboolean has_none =
			cp_call_observer_saw_trace(observer) && !cp_call_tree_has_functions(own);

		if (missing || (has_none && cp_call_tree_has_functions(other))) {
			return cp_fail_input(
				error,
				"The %s side has no call of %s, so the sides were not traced alike. A "
				"filter from `prune` picks functions by address, and fits only the build "
				"that it was made for; --compiler-flags fit both.",
				cp_side_name(side), missing ? missing->name : "any function");
		}
	}
	return TRUE;
}

cp_sides *cp_comparison_sides(const cp_comparison *comparison, const cp_settings *settings,
			      const cp_roles *roles, cp_warnings *warnings, GError **error)
{
	if (!comparison->read_for_good && !comparison->conditions[CP_SIDE_GOOD] &&
	    !comparison->conditions[CP_SIDE_BAD]) {
		cp_fail_usage(error, "Say which windows are good: give --good INPUT, or "
				     "--good-where NAME=VALUE for a part of one input.");
		return NULL;
	}
	return cp_sides_new(comparison->selections, roles, cp_settings_list(settings, "ignore"),
			    warnings, error);
}
