/* SPDX-License-Identifier: MIT */
#include "cli/flags.h"

#include <string.h>

#include "base/error.h"

static char *name_flag(const char *word)
{
	word += strspn(word, "-");
	return g_strndup(word, strcspn(word, "="));
}

/* Reads `--name`, `--name=value` or `--name value`, and leaves `*cursor` at its last word. */
static gboolean read_flag(cp_settings *settings, const char *const **cursor, GError **error)
{
	const char *equals = strchr(**cursor, '=');
	g_autofree char *name = name_flag(**cursor);
	const cp_parameter *parameter =
		cp_settings_find(settings, g_str_equal(name, "o") ? "output" : name, error);

	if (!parameter) {
		return FALSE;
	}
	if (equals) {
		return cp_settings_set(settings, parameter->name, equals + 1, error);
	}
	if (parameter->type == CP_PARAMETER_FLAG) {
		return cp_settings_set(settings, parameter->name, "yes", error);
	}
	if (!(*cursor)[1]) {
		return cp_fail_usage(error, "--%s needs a value: %s.", parameter->name,
				     parameter->placeholder);
	}
	(*cursor)++;
	return cp_settings_set(settings, parameter->name, **cursor, error);
}

gboolean cp_invocation_parse(cp_invocation *invocation, const cp_synopsis *synopsis,
			     const char *const *words, GError **error)
{
	g_autoptr(GStrvBuilder) operands = g_strv_builder_new();
	g_autoptr(GStrvBuilder) operand_flags = g_strv_builder_new();
	g_autofree char *last_flag = g_strdup("");

	*invocation = (cp_invocation){.settings = cp_settings_new(synopsis->parameters)};
	for (; *words && !g_str_equal(*words, "--"); words++) {
		if (g_str_equal(*words, "--help") || g_str_equal(*words, "-h")) {
			invocation->wants_help = TRUE;
		} else if ((*words)[0] != '-' || (*words)[1] == '\0') {
			g_strv_builder_add(operands, *words);
			g_strv_builder_add(operand_flags, last_flag);
		} else {
			g_free(last_flag);
			last_flag = name_flag(*words);
			if (!read_flag(invocation->settings, &words, error)) {
				return FALSE;
			}
		}
	}
	if (*words) {
		words++;
	}
	/* Where no program is run, `--` only ends the flags. */
	while (*words && !strstr(synopsis->operands, "-- CMD")) {
		g_strv_builder_add(operands, *words++);
		g_strv_builder_add(operand_flags, "");
	}
	invocation->program = words;
	invocation->operands = g_strv_builder_end(operands);
	invocation->operand_flags = g_strv_builder_end(operand_flags);
	return TRUE;
}

void cp_invocation_clear(cp_invocation *invocation)
{
	g_clear_pointer(&invocation->settings, cp_settings_free);
	g_clear_pointer(&invocation->operands, g_strfreev);
	g_clear_pointer(&invocation->operand_flags, g_strfreev);
}
