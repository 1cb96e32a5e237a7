/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/manual/pages.h"

static void append_entry(GString *table, const char *key, const char *value)
{
	g_autofree char *quoted_key = g_shell_quote(key);
	g_autofree char *quoted_value = g_shell_quote(value);

	g_string_append_printf(table, "\t[%s]=%s\n", quoted_key, quoted_value);
}

static void append_flags(GString *table, const cp_synopsis *synopsis)
{
	for (const cp_parameter *const *group = synopsis->parameters; *group; group++) {
		for (const cp_parameter *flag = *group; flag->name; flag++) {
			g_autofree char *key =
				g_strdup_printf("%s --%s", synopsis->name, flag->name);

			append_entry(table, key,
				     flag->type == CP_PARAMETER_FLAG ? "" : flag->placeholder);
		}
	}
}

void cp_manual_add_completion(cp_manual *manual, const char *functions)
{
	g_autoptr(GPtrArray) synopses = cp_subcommands();
	GString *script = g_string_new("declare -gA _causalperf_operands=(\n");

	for (size_t index = 0; index < synopses->len; index++) {
		const cp_synopsis *synopsis = synopses->pdata[index];

		append_entry(script, synopsis->name, synopsis->operands);
	}
	g_string_append(script, ")\ndeclare -gA _causalperf_flags=(\n");
	for (size_t index = 0; index < synopses->len; index++) {
		append_flags(script, synopses->pdata[index]);
	}
	g_string_append_printf(script, ")\n\n%s", functions);
	g_hash_table_insert(manual, g_strdup("completions/causalperf"), script);
}
