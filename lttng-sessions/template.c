/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/template.h"

#include <string.h>

#include "base/error.h"

/* The value of the `{name}` that `text` starts with, or NULL. */
static const char *placeholder_value(const char *text, const cp_config *config)
{
	const char *close = *text == '{' ? strpbrk(text + 1, "{}") : NULL;
	g_autofree char *fixed_name = NULL;
	const char *value;

	if (!close || *close != '}') {
		return NULL;
	}
	fixed_name = g_strdup_printf("@%.*s", (int)(close - text - 1), text + 1);
	value = cp_config_lookup(config, fixed_name + 1);
	return value ? value : cp_config_lookup(config, fixed_name);
}

char *cp_template_expand(const char *text, const cp_config *config)
{
	GString *expanded = text ? g_string_new(NULL) : NULL;

	while (text && *text) {
		const char *value = placeholder_value(text, config);
		const gboolean is_escape = (*text == '{' || *text == '}') && text[1] == *text;

		if (value) {
			g_string_append(expanded, value);
			text = strchr(text, '}') + 1;
		} else {
			g_string_append_c(expanded, *text);
			text += is_escape ? 2 : 1;
		}
	}
	return text ? g_string_free(expanded, FALSE) : NULL;
}

GStrv cp_template_expand_words(const char *const *words, const cp_config *config)
{
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();

	for (const char *const *word = words; *word; word++) {
		g_autofree char *expanded = cp_template_expand(*word, config);

		if (*expanded || !**word || word == words) {
			g_strv_builder_add(command, expanded);
		}
	}
	return g_strv_builder_end(command);
}

GStrv cp_template_expand_line(const char *line, const cp_config *config)
{
	g_auto(GStrv) words = cp_template_split(line, NULL);

	return cp_template_expand_words((const char *const *)words, config);
}

char *cp_template_expand_file(const char *text, const cp_config *config)
{
	GString *expanded = g_string_new(NULL);

	for (const char *start = text; *text; text++) {
		const char *value = placeholder_value(text, config);
		const char *close = value ? strchr(text, '}') : NULL;

		if (!value) {
			g_string_append_c(expanded, *text);
		} else if (text > start && text[-1] == '{' && close[1] == '}') {
			g_string_append_len(expanded, text + 1, close - text);
			text = close + 1;
		} else {
			g_string_append(expanded, value);
			text = close;
		}
	}
	return g_string_free(expanded, FALSE);
}

gboolean cp_template_uses(const char *text, const char *name)
{
	g_autoptr(cp_config) config = cp_config_new();
	g_autofree char *without = cp_template_expand(text, config);
	g_autofree char *with = NULL;

	cp_config_set(config, name, "");
	with = cp_template_expand(text, config);
	return !g_str_equal(with, without);
}

/* The first character outside quotes that a shell would act on, or 0. */
static char find_shell_syntax(const char *line)
{
	char quote = 0;

	for (const char *start = line; *line; line++) {
		if (!quote && *line == '#' && (line == start || g_ascii_isspace(line[-1]))) {
			break;
		}
		if (*line == '\\' && quote != '\'' && line[1]) {
			line++;
		} else if (*line == quote) {
			quote = 0;
		} else if (!quote && (*line == '"' || *line == '\'')) {
			quote = *line;
		} else if (!quote && strchr(";&|<>*$`", *line)) {
			return *line;
		}
	}
	return 0;
}

GStrv cp_template_split(const char *line, GError **error)
{
	const char syntax = find_shell_syntax(line);
	GStrv words = NULL;

	if (syntax) {
		cp_fail_usage(
			error,
			"No shell runs \"%s\", so its %c would not work. Quote the character, or "
			"write the command as sh -c '...'.",
			line, syntax);
	} else if (!g_shell_parse_argv(line, NULL, &words, NULL)) {
		cp_fail_usage(error, "The command \"%s\" is empty or lacks a closing quote.", line);
	}
	return words;
}

char *cp_template_join(const char *const *words)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./=:+@%{}";
	GString *line = g_string_new(NULL);

	for (const char *const *word = words; *word; word++) {
		const gboolean is_plain = **word && (*word)[strspn(*word, plain)] == '\0';
		g_autofree char *quoted = is_plain ? g_strdup(*word) : g_shell_quote(*word);

		g_string_append_printf(line, "%s%s", word == words ? "" : " ", quoted);
	}
	return g_string_free(line, FALSE);
}
