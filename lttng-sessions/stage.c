/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/stage.h"

#include "base/progress.h"
#include "base/text.h"
#include "lttng-sessions/child.h"
#include "lttng-sessions/interrupt.h"
#include "lttng-sessions/products.h"
#include "lttng-sessions/template.h"

/* The pause between tests of --ready doubles from the first to the last. */
#define FIRST_PAUSE_US 5000
#define LAST_PAUSE_US 100000
/* The wait of a server that has no such test. */
#define BLIND_WAIT_US G_USEC_PER_SEC
/* A test that waits for the server must not hold up its start. */
#define EARLY_TEST_NS INT64_C(300000000)
/* The first start may meet another server, and the second what the first left behind. */
#define EARLY_TEST_COUNT 2
#define MAX_NAMED_OPTIONS 6

/* The last try at a build or a start. */
typedef struct {
	/* The values of its options; NULL if there was none. */
	char *key;
	cp_setback setback;
	char *ending;
	char *last_words;
} attempt;

struct cp_stage {
	const cp_recipe *recipe;
	cp_chores *chores;
	cp_server *server;
	cp_warnings *warnings;
	cp_products *products;
	attempt build;
	attempt start;
	size_t start_count;
};

cp_stage *cp_stage_new(const cp_recipe *recipe, cp_chores *chores, cp_server *server,
		       cp_warnings *warnings)
{
	cp_stage *stage = g_new0(cp_stage, 1);

	stage->recipe = recipe;
	stage->chores = chores;
	stage->server = server;
	stage->warnings = warnings;
	stage->products = cp_products_new(recipe);
	return stage;
}

/* Takes the key. */
static void renew(attempt *last, char *key)
{
	g_free(last->key);
	g_free(last->ending);
	g_free(last->last_words);
	*last = (attempt){0};
	last->key = key;
}

void cp_stage_stop_server(cp_stage *stage)
{
	if (stage->server) {
		cp_server_stop(stage->server);
		renew(&stage->start, NULL);
	}
}

void cp_stage_free(cp_stage *stage)
{
	if (stage) {
		cp_stage_stop_server(stage);
		cp_template_files_restore(stage->recipe->templates, stage->warnings);
		renew(&stage->build, NULL);
		cp_products_free(stage->products);
		g_free(stage);
	}
}

/* Takes the ending. */
static void note_setback(attempt *last, const char *subject, int status, char *ending,
			 const char *last_words)
{
	last->ending = ending;
	last->last_words = g_strdup(last_words);
	last->setback = (cp_setback){status, subject, last->ending, last->last_words};
}

static char *key_of(const cp_recipe *recipe, const cp_config *config, cp_steps steps)
{
	g_autoptr(cp_config) part = cp_config_new();

	for (size_t index = 0; index < cp_config_count(config); index++) {
		const char *name = cp_config_name(config, index);

		if (cp_recipe_reaches(recipe, name + (*name == '@'), steps)) {
			cp_config_set(part, name, cp_config_value(config, index));
		}
	}
	return cp_config_to_text(part);
}

char *cp_stage_key(const cp_recipe *recipe, const cp_config *config)
{
	return key_of(recipe, config, CP_STEP_BUILD | CP_STEP_SERVER);
}

static gboolean build(cp_stage *stage, const cp_config *config, GError **error)
{
	g_autofree char *tail = NULL;
	int status = 0;

	stage->start_count += !stage->server;
	cp_products_expect(stage->products, config);
	for (const char *const *line = stage->recipe->build; *line && status == 0; line++) {
		status = cp_chores_run(stage->chores, *line, config, 0, &tail, error);
	}
	if (status == 0) {
		cp_products_note(stage->products, config, stage->build.key);
	} else {
		note_setback(&stage->build, "the build", status,
			     g_strdup_printf("ended with status %d", status), tail);
	}
	return status >= 0;
}

static gboolean check_nothing_answers(cp_stage *stage, const cp_config *config, GError **error)
{
	const int status = cp_chores_run(stage->chores, stage->recipe->ready, config, EARLY_TEST_NS,
					 NULL, error);

	if (status == 0 && !cp_warnings_have(stage->warnings, "ready-too-early")) {
		cp_warn(stage->warnings, "ready-too-early",
			"--ready \"%s\" succeeded before the server was started. Runs may have begun too "
			"early, or have gone to another server. Use a test that asks this one.",
			stage->recipe->ready);
	}
	return status >= 0;
}

/* A server that just ends has failed, whatever it says. */
static void note_ending(cp_stage *stage, const char *when)
{
	const int status = cp_server_stop(stage->server);

	note_setback(&stage->start, "the server", MAX(status, 1),
		     g_strdup_printf("ended with status %d %s", status, when),
		     cp_server_last_words(stage->server));
}

static gboolean await_server(cp_stage *stage, const cp_config *config, GError **error)
{
	const char *ready = stage->recipe->ready;
	const gint64 deadline_us = g_get_monotonic_time() +
				   (ready ? stage->recipe->server_limit_ns / 1000 : BLIND_WAIT_US);
	cp_progress_line progress = {0};
	g_autofree char *tail = NULL;
	int status = 1;

	for (gint64 pause_us = FIRST_PAUSE_US;
	     status > 0 && !cp_interrupt_signal() && cp_server_is_running(stage->server) &&
	     g_get_monotonic_time() < deadline_us;
	     pause_us = MIN(2 * pause_us, LAST_PAUSE_US)) {
		g_usleep(pause_us);
		if (ready) {
			const gint64 left_us =
				MAX(deadline_us - g_get_monotonic_time(), LAST_PAUSE_US);

			status = cp_chores_run(stage->chores, ready, config, 1000 * left_us, &tail,
					       error);
		}
		if (status > 0 && tail && cp_progress_line_is_due(&progress)) {
			cp_progress_line_show(&progress,
					      "Waiting for the server: --ready gives status %d",
					      status);
		}
	}
	cp_progress_line_erase(&progress);
	if (!cp_server_is_running(stage->server)) {
		note_ending(stage, "before it was ready");
	} else if (ready && status != 0) {
		cp_server_stop(stage->server);
		note_setback(&stage->start, "the server", CP_STATUS_TIMED_OUT,
			     g_strdup_printf("was not ready within --server-timeout (--ready gave "
					     "status %d%s%s)",
					     status, tail && *tail ? ": " : "", tail ? tail : ""),
			     cp_server_last_words(stage->server));
	}
	return status >= 0;
}

static gboolean start(cp_stage *stage, const cp_config *config, const cp_server_command *launch,
		      GError **error)
{
	g_auto(GStrv) words = cp_template_expand_line(stage->recipe->server, config);
	cp_server_command command = *launch;

	command.words = (const char *const *)words;
	command.patience_ns = stage->recipe->server_limit_ns;
	if (stage->start_count++ < EARLY_TEST_COUNT && stage->recipe->ready &&
	    !check_nothing_answers(stage, config, error)) {
		return FALSE;
	}
	return cp_server_start(stage->server, &command, error) &&
	       await_server(stage, config, error);
}

gboolean cp_stage_set(cp_stage *stage, const cp_config *config, const cp_server_command *launch,
		      cp_setback *setback, GError **error)
{
	const cp_recipe *recipe = stage->recipe;
	g_autofree char *build_key = key_of(recipe, config, CP_STEP_BUILD);
	g_autofree char *start_key = cp_stage_key(recipe, config);
	/* One that ended may have had bad luck, but a second wait for one that hung costs too much.
	 */
	const gboolean must_start =
		stage->server && (g_strcmp0(start_key, stage->start.key) != 0 ||
				  (stage->start.setback.status != CP_STATUS_TIMED_OUT &&
				   !cp_server_is_running(stage->server)));

	/* The old server stops before its files change under it. */
	if (must_start) {
		cp_stage_stop_server(stage);
	}
	if (!cp_template_files_fill(recipe->templates, config, error)) {
		return FALSE;
	}
	if (recipe->build[0] && g_strcmp0(build_key, stage->build.key) != 0) {
		renew(&stage->build, g_steal_pointer(&build_key));
		if (!cp_products_have(stage->products, stage->build.key) &&
		    !build(stage, config, error)) {
			return FALSE;
		}
	}
	if (must_start && stage->build.setback.status == 0) {
		renew(&stage->start, g_steal_pointer(&start_key));
		if (!start(stage, config, launch, error)) {
			return FALSE;
		}
	}
	*setback = stage->build.setback.status ? stage->build.setback : stage->start.setback;
	return TRUE;
}

cp_setback cp_stage_check(cp_stage *stage)
{
	if (stage->server && stage->start.setback.status == 0 &&
	    !cp_server_is_running(stage->server)) {
		renew(&stage->start, NULL);
		note_ending(stage, "during a run");
	}
	return stage->start.setback;
}

size_t cp_stage_start_count(const cp_stage *stage)
{
	return stage->start_count;
}

gboolean cp_stage_is_held(const cp_recipe *recipe, const cp_config *config)
{
	return recipe->server || (recipe->build[0] && !cp_products_look_separate(recipe, config));
}

gboolean cp_stage_is_slow_to_change(const cp_recipe *recipe, const cp_config *config,
				    const char *option)
{
	return cp_recipe_reaches(recipe, option, CP_STEP_BUILD | CP_STEP_SERVER) &&
	       cp_stage_is_held(recipe, config);
}

static void describe_step(GString *text, const cp_recipe *recipe, const cp_config *config,
			  cp_steps steps, const char *subject)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) options = NULL;
	g_autofree char *names = NULL;

	for (size_t index = 0; index < cp_config_count(config); index++) {
		const char *name = cp_config_name(config, index);

		if (cp_recipe_reaches(recipe, name + (*name == '@'), steps)) {
			g_strv_builder_add(builder, name + (*name == '@'));
		}
	}
	options = g_strv_builder_end(builder);
	names = cp_join_some((const char *const *)options, MAX_NAMED_OPTIONS);
	g_string_append_printf(text, "%s%s %s%s.", text->len ? " " : "", subject,
			       options[0] ? "again for a change in " : "once: it names no option",
			       options[0] ? names : "");
}

/* A build such as `make` may read any variable, and only its user knows which. */
static void point_out_variables(GString *text, const cp_recipe *recipe, const cp_config *config)
{
	for (size_t index = 0; index < cp_config_count(config); index++) {
		const char *name = cp_config_name(config, index);

		name += *name == '@';
		if (cp_recipe_exports(recipe, name) &&
		    !cp_recipe_reaches(recipe, name, CP_STEP_BUILD)) {
			g_string_append_printf(
				text,
				" --env alone starts no build: if it needs %s, put {%s} in --build.",
				name, name);
			return;
		}
	}
}

char *cp_stage_describe(const cp_recipe *recipe, const cp_config *config)
{
	GString *text = g_string_new(NULL);

	if (recipe->build[0]) {
		describe_step(text, recipe, config, CP_STEP_BUILD, "The build runs");
		point_out_variables(text, recipe, config);
	}
	if (recipe->server) {
		describe_step(text, recipe, config, CP_STEP_BUILD | CP_STEP_SERVER,
			      "The server starts");
	}
	return g_string_free(text, FALSE);
}
