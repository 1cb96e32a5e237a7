/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/spaces.h"

#include "analysis/repair/origin.h"
#include "jobs/parameters/parameters.h"

const cp_parameter cp_space_parameters[] = {
	{
		.name = "vary",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "NAME=V1,V2,...",
		.help = "An option and the values to try. @NAME is a fixed variable, such as an "
			"input size.",
	},
	{
		.name = "range",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "NAME=LOW..HIGH",
		.help = "An option that takes numbers between two ends: whole ones if both ends "
			"are. With :log after it, each doubling gets as many tries.",
	},
	{
		.name = "require",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "RULE",
		.help = "Try only configurations where this holds: \"threads<=cores\", \"if "
			"mode=wal then sync!=off\".",
	},
	{
		.name = "forbid",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "SETTINGS",
		.help = "Try no configuration that has all of these: \"mode=wal sync=off\".",
	},
	{0},
};

cp_space *cp_settings_space(const cp_settings *settings, GError **error)
{
	g_autoptr(cp_space) space = cp_space_new();

	for (const char *const *text = cp_settings_list(settings, "vary"); *text; text++) {
		if (!cp_space_vary(space, *text, error)) {
			return NULL;
		}
	}
	for (const char *const *text = cp_settings_list(settings, "range"); *text; text++) {
		if (!cp_space_range(space, *text, error)) {
			return NULL;
		}
	}
	return g_steal_pointer(&space);
}

gboolean cp_settings_constrain(const cp_settings *settings, cp_space *space, GError **error)
{
	const char *const *required = cp_settings_list(settings, "require");
	const char *const *forbidden = cp_settings_list(settings, "forbid");

	while (*required && cp_space_require(space, *required, error)) {
		required++;
	}
	while (!*required && *forbidden && cp_space_forbid(space, *forbidden, error)) {
		forbidden++;
	}
	return !*required && !*forbidden;
}

cp_study *cp_settings_study_to_vary(const cp_settings *settings, const cp_table *table,
				    cp_warnings *warnings, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) names = NULL;
	cp_roles roles = cp_settings_roles(settings);

	for (const cp_parameter *parameter = cp_space_parameters; parameter->name; parameter++) {
		for (const char *const *text = cp_settings_list(settings, parameter->name); *text;
		     text++) {
			g_auto(GStrv) words = g_strsplit_set(*text, " =!<>,", -1);

			g_strv_builder_addv(builder, (const char **)words);
		}
	}
	names = g_strv_builder_end(builder);
	roles.ranges = cp_settings_list(settings, "range");
	roles.independent = (const char *const *)names;
	return cp_study_new(table, &roles, warnings, error);
}

cp_space *cp_settings_space_around(const cp_settings *settings, const cp_study *study,
				   const cp_config *origin, GError **error)
{
	g_autoptr(cp_space) offered = cp_settings_space(settings, error);
	g_autoptr(cp_space) space = offered ? cp_space_around(study, origin, offered, error) : NULL;

	if (!space || !cp_settings_constrain(settings, space, error)) {
		return NULL;
	}
	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		const char *name = cp_space_name(space, variable);
		const int twin = cp_space_find(offered, name);

		if (cp_space_is_fixed(space, variable)) {
			cp_space_restrict(space, variable, NULL);
		} else if (twin >= 0) {
			if (cp_structure_is_conditional(cp_study_structure(study), name)) {
				cp_space_add_value(offered, twin, CP_NOT_APPLICABLE);
			}
			cp_space_restrict(space, variable, offered);
		}
	}
	return g_steal_pointer(&space);
}
