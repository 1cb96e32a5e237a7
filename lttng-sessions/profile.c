/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/profile.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "lttng-sessions/files.h"

#define MAX_FILE_BYTES (4 << 20)
#define MAX_NAME_BYTES 255

struct cp_profile {
	GPtrArray *rules;
	GHashTable *contexts;
	GHashTable *filtered_builds;
};

/* The elements of a domain, a channel and an event can come in any order. */
typedef struct {
	cp_profile *profile;
	gboolean is_expected;
	GString *text;
	cp_rule *rule;
	size_t domain_start;
	size_t channel_start;
	char *domain_type;
	gboolean is_channel_off;
	gboolean is_event_off;
	gboolean has_session;
} parser_state;

static cp_rule *rule_new(cp_rule_kind kind, const char *name)
{
	cp_rule *rule = g_new0(cp_rule, 1);

	rule->kind = kind;
	rule->name = g_strdup(name);
	rule->exclusions = g_ptr_array_new_with_free_func(g_free);
	rule->is_expected = TRUE;
	return rule;
}

static void rule_free(void *data)
{
	cp_rule *rule = data;

	g_free(rule->name);
	g_free(rule->filter);
	g_ptr_array_unref(rule->exclusions);
	g_free(rule);
}

cp_profile *cp_profile_new(void)
{
	cp_profile *profile = g_new0(cp_profile, 1);

	profile->rules = g_ptr_array_new_with_free_func(rule_free);
	profile->contexts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	profile->filtered_builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return profile;
}

void cp_profile_free(cp_profile *profile)
{
	if (profile) {
		g_ptr_array_unref(profile->rules);
		g_hash_table_unref(profile->contexts);
		g_hash_table_unref(profile->filtered_builds);
		g_free(profile);
	}
}

static void start_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
			  G_GNUC_UNUSED const char **names, G_GNUC_UNUSED const char **values,
			  void *data, G_GNUC_UNUSED GError **error)
{
	parser_state *state = data;

	g_string_truncate(state->text, 0);
	if (g_str_equal(element, "session")) {
		state->has_session = TRUE;
	} else if (g_str_equal(element, "domain")) {
		state->domain_start = state->profile->rules->len;
	} else if (g_str_equal(element, "channel")) {
		state->channel_start = state->profile->rules->len;
		state->is_channel_off = FALSE;
	} else if (g_str_equal(element, "event") && !state->rule) {
		state->rule = rule_new(CP_RULE_USER, "*");

		state->is_event_off = FALSE;
	}
}

static gboolean is_false(const char *text)
{
	return g_str_equal(text, "false") || g_str_equal(text, "0");
}

/* Tables do not count these: markers, in either form, and what a process has loaded. */
static gboolean is_bookkeeping(const cp_rule *rule)
{
	return g_str_has_prefix(rule->name, "causalperf:") ||
	       (rule->filter && strstr(rule->filter, "== \"causalperf:")) ||
	       strstr(rule->name, "statedump") || g_str_has_prefix(rule->name, "lttng_ust_lib:");
}

static void end_in_event(parser_state *state, const char *element, const char *text, GError **error)
{
	static const char *const plain_types[] = {"TRACEPOINT", "SYSCALL", "ALL", NULL};
	cp_rule *rule = state->rule;

	if (g_str_equal(element, "name") && strlen(text) > MAX_NAME_BYTES) {
		cp_fail_input(error, "an event's name has more than %d bytes", MAX_NAME_BYTES);
	} else if (g_str_equal(element, "name")) {
		g_free(rule->name);
		rule->name = g_strdup(text);
	} else if (g_str_equal(element, "filter") && *text) {
		g_free(rule->filter);
		rule->filter = g_strdup(text);
	} else if (g_str_equal(element, "exclusion")) {
		g_ptr_array_add(rule->exclusions, g_strdup(text));
	} else if (g_str_equal(element, "enabled")) {
		state->is_event_off = is_false(text);
	} else if ((g_str_equal(element, "type") && !g_strv_contains(plain_types, text)) ||
		   (g_str_equal(element, "loglevel_type") && !g_str_equal(text, "ALL"))) {
		cp_fail_input(error, "probes and log levels need `lttng load`, then --session");
	} else if (g_str_equal(element, "type") && g_str_equal(text, "SYSCALL")) {
		rule->kind = CP_RULE_SYSCALL;
	} else if (g_str_equal(element, "event") && state->is_event_off) {
		g_clear_pointer(&state->rule, rule_free);
	} else if (g_str_equal(element, "event")) {
		rule->is_expected = state->is_expected && !is_bookkeeping(rule);
		g_ptr_array_add(state->profile->rules, g_steal_pointer(&state->rule));
	}
}

static void drop_rules_from(GPtrArray *rules, size_t start)
{
	g_ptr_array_set_size(rules, (int)MIN(start, rules->len));
}

/* `lttng save` also lists the Java and Python domains, which have no place here. */
static void end_domain(parser_state *state)
{
	GPtrArray *rules = state->profile->rules;

	if (g_strcmp0(state->domain_type, "KERNEL") == 0) {
		for (size_t index = state->domain_start; index < rules->len; index++) {
			cp_rule *rule = rules->pdata[index];

			rule->kind = rule->kind == CP_RULE_USER ? CP_RULE_KERNEL : rule->kind;
		}
	} else if (g_strcmp0(state->domain_type, "UST") != 0) {
		drop_rules_from(rules, state->domain_start);
	}
}

static void end_element(GMarkupParseContext *context, const char *element, void *data,
			GError **error)
{
	const GSList *ancestors = g_markup_parse_context_get_element_stack(context)->next;
	const char *parent = ancestors ? ancestors->data : "";
	parser_state *state = data;
	g_autofree char *text = g_strstrip(g_strdup(state->text->str));

	g_string_truncate(state->text, 0);
	if (state->rule) {
		end_in_event(state, element, text, error);
	} else if (g_str_equal(element, "type") && g_str_equal(parent, "context")) {
		g_hash_table_add(state->profile->contexts, g_steal_pointer(&text));
	} else if (g_str_equal(element, "type") && g_str_equal(parent, "domain")) {
		g_free(state->domain_type);
		state->domain_type = g_steal_pointer(&text);
	} else if (g_str_equal(element, "enabled") && g_str_equal(parent, "channel")) {
		state->is_channel_off = is_false(text);
	} else if (g_str_equal(element, "channel") && state->is_channel_off) {
		drop_rules_from(state->profile->rules, state->channel_start);
	} else if (g_str_equal(element, "domain")) {
		end_domain(state);
	}
}

static void add_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
		     void *data, G_GNUC_UNUSED GError **error)
{
	g_string_append_len(((parser_state *)data)->text, text, (gssize)length);
}

/* LTTng's schema has no place for the builds that a filter fits, so `prune` writes comments. */
static void read_comment(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
			 void *data, G_GNUC_UNUSED GError **error)
{
	g_autofree char *comment = g_strndup(text, length);
	g_auto(GStrv) words = g_strsplit(comment, " ", 5);
	char *path = g_strv_length(words) == 5 && g_str_equal(words[1], "causalperf-build")
			     ? g_uri_unescape_string(words[3], NULL)
			     : NULL;

	if (path) {
		g_hash_table_insert(((parser_state *)data)->profile->filtered_builds,
				    g_strdup(words[2]), path);
	}
}

static gboolean parse(cp_profile *profile, const char *xml, gboolean is_expected, GError **error)
{
	static const GMarkupParser handlers = {start_element, end_element, add_text, read_comment,
					       NULL};
	g_autoptr(GString) text = g_string_new(NULL);
	parser_state state = {.profile = profile, .is_expected = is_expected, .text = text};
	g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(
		&handlers, G_MARKUP_TREAT_CDATA_AS_TEXT | G_MARKUP_PREFIX_ERROR_POSITION, &state,
		NULL);
	const gboolean is_read = g_markup_parse_context_parse(
					 context, xml + strspn(xml, "\xEF\xBB\xBF"), -1, error) &&
				 g_markup_parse_context_end_parse(context, error);

	g_clear_pointer(&state.rule, rule_free);
	g_free(state.domain_type);
	return is_read && (state.has_session || cp_fail_input(error, "it describes no session"));
}

static char *find_profile(const char *name)
{
	static const char *const bundled[] = {"light",  "scheduler", "io",
					      "memory", "functions", NULL};
	g_autofree char *folder = cp_find_own_file("lttng-profiles", CP_PKGDATADIR "/profiles");

	return g_strv_contains(bundled, name) ? g_strdup_printf("%s/%s.lttng", folder, name)
					      : g_strdup(name);
}

gboolean cp_profile_load(cp_profile *profile, const char *name, GError **error)
{
	g_autofree char *path = find_profile(name);
	g_autoptr(GError) cause = NULL;
	g_autofree char *xml = NULL;
	struct stat status;

	if (stat(path, &status) == 0 &&
	    (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)) {
		return cp_fail_input(error, "The profile %s must be a file of at most 4 MiB.",
				     path);
	}
	xml = cp_file_read_text(path);
	if (!xml) {
		return cp_fail_usage(
			error,
			"Cannot read the profile %s: %s. Give a file, or light, scheduler, "
			"io, memory, functions or samples.",
			path, g_strerror(errno));
	}
	/* The default profile takes whatever events a program has, and most have none. */
	if (!parse(profile, xml, !g_str_equal(name, "light"), &cause)) {
		return cp_fail_input(
			error, "Cannot use the profile %s: %s. `lttng save` writes such files.",
			path, cause->message);
	}
	return TRUE;
}

void cp_profile_add(cp_profile *profile, cp_rule_kind kind, const char *name)
{
	g_ptr_array_add(profile->rules, rule_new(kind, name));
}

size_t cp_profile_count(const cp_profile *profile)
{
	return profile->rules->len;
}

const cp_rule *cp_profile_rule(const cp_profile *profile, size_t index)
{
	return g_ptr_array_index(profile->rules, index);
}

gboolean cp_profile_has_kernel_rules(const cp_profile *profile)
{
	for (size_t index = 0; index < cp_profile_count(profile); index++) {
		if (cp_profile_rule(profile, index)->kind != CP_RULE_USER) {
			return TRUE;
		}
	}
	return FALSE;
}

GHashTable *cp_profile_filtered_builds(const cp_profile *profile)
{
	return profile->filtered_builds;
}

gboolean cp_profile_has_context(const cp_profile *profile, const char *type)
{
	return g_hash_table_contains(profile->contexts, type);
}

gboolean cp_profile_has_rule_starting(const cp_profile *profile, const char *prefix)
{
	for (size_t index = 0; index < cp_profile_count(profile); index++) {
		if (g_str_has_prefix(cp_profile_rule(profile, index)->name, prefix)) {
			return TRUE;
		}
	}
	return FALSE;
}

char *cp_profile_helpers(const cp_profile *profile)
{
	const gboolean is_fast =
		cp_profile_has_rule_starting(profile, "lttng_ust_cyg_profile_fast");
	const char *const helpers[][2] = {
		{"lttng_ust_libc", "libc-wrapper"},
		{"lttng_ust_pthread", "pthread-wrapper"},
		{"lttng_ust_dl", "dl"},
		{"lttng_ust_cyg_profile", is_fast ? "cyg-profile-fast" : "cyg-profile"},
	};
	GString *list = g_string_new(NULL);

	for (size_t index = 0; index < G_N_ELEMENTS(helpers); index++) {
		if (cp_profile_has_rule_starting(profile, helpers[index][0])) {
			g_string_append_printf(list, "liblttng-ust-%s.so.1:", helpers[index][1]);
		}
	}
	/* These keep the tracer working in a program that forks, or closes all its descriptors. */
	if (list->len > 0) {
		g_string_append(list, "liblttng-ust-fork.so.1:liblttng-ust-fd.so.1");
	}
	return g_string_free(list, FALSE);
}
