/* SPDX-License-Identifier: MIT */
#include "sink/requests/activity.h"

#include "base/text.h"

static void free_host(void *data)
{
	cp_host *host = data;

	g_free(host->name);
	g_array_unref(host->busy_ns);
	g_free(host);
}

static void free_program(void *data)
{
	cp_program *program = data;

	g_free(program->script);
	g_hash_table_unref(program->sockets);
	g_free(program);
}

static void free_actor(void *data)
{
	cp_thread_unref(((cp_actor *)data)->thread);
	g_free(data);
}

cp_activity *cp_activity_new(void)
{
	cp_activity *activity = g_new0(cp_activity, 1);

	activity->hosts = g_ptr_array_new_with_free_func(free_host);
	activity->programs = g_ptr_array_new_with_free_func(free_program);
	activity->actors = g_ptr_array_new_with_free_func(free_actor);
	activity->sockets = g_ptr_array_new_with_free_func(g_free);
	activity->actions = g_array_new(FALSE, FALSE, sizeof(cp_action));
	activity->sightings = g_array_new(FALSE, FALSE, sizeof(cp_sighting));
	activity->periods = g_array_new(FALSE, FALSE, sizeof(cp_period));
	return activity;
}

void cp_activity_free(cp_activity *activity)
{
	if (activity) {
		g_ptr_array_unref(activity->hosts);
		g_ptr_array_unref(activity->programs);
		g_ptr_array_unref(activity->actors);
		g_ptr_array_unref(activity->sockets);
		g_array_unref(activity->actions);
		g_array_unref(activity->sightings);
		g_array_unref(activity->periods);
		g_free(activity);
	}
}

size_t cp_activity_host(cp_activity *activity, const char *name)
{
	cp_host *host;

	for (size_t index = 0; index < activity->hosts->len; index++) {
		host = activity->hosts->pdata[index];
		if (g_str_equal(host->name, name)) {
			return index;
		}
	}
	host = g_new0(cp_host, 1);
	host->name = g_strdup(name);
	host->busy_ns = g_array_new(FALSE, TRUE, sizeof(int64_t));
	g_ptr_array_add(activity->hosts, host);
	return activity->hosts->len - 1;
}

cp_program *cp_activity_add_program(cp_activity *activity, size_t host, int64_t pid)
{
	cp_program *program = g_new0(cp_program, 1);

	program->host = host;
	program->pid = pid;
	program->sockets = g_hash_table_new(NULL, NULL);
	g_ptr_array_add(activity->programs, program);
	return program;
}

cp_actor *cp_activity_add_actor(cp_activity *activity, cp_thread *thread)
{
	cp_actor *actor = g_new0(cp_actor, 1);

	actor->index = activity->actors->len;
	actor->thread = cp_thread_ref(thread);
	actor->born_ns = thread->born_ns;
	actor->died_ns = CP_NOT_YET;
	g_ptr_array_add(activity->actors, actor);
	return actor;
}

cp_socket *cp_activity_add_socket(cp_activity *activity, cp_actor *user)
{
	cp_socket *socket = g_new0(cp_socket, 1);

	socket->index = activity->sockets->len;
	socket->user = user;
	socket->closed_ns = CP_NOT_YET;
	g_ptr_array_add(activity->sockets, socket);
	return socket;
}

void cp_activity_forget_periods(cp_activity *activity)
{
	g_array_set_size(activity->periods, 0);
	for (size_t index = 0; index < activity->hosts->len; index++) {
		GArray *busy_ns = ((cp_host *)activity->hosts->pdata[index])->busy_ns;

		for (size_t cpu = 0; cpu < busy_ns->len; cpu++) {
			g_array_index(busy_ns, int64_t, cpu) = 0;
		}
	}
}

const char *cp_program_name(const cp_program *program)
{
	const char *name = program->script ? program->script : program->leader->thread->name;

	return name[0] ? name : "?";
}

void cp_program_execute(cp_program *program, const char *path)
{
	/* php-fpm is none of these: it runs many scripts. */
	static const char *const interpreters[] = {
		"python*", "pypy*", "perl*", "ruby*", "node", "nodejs", "php",
		"php?.?",  "lua*",  "java",  "sh",    "bash", "dash",   NULL,
	};
	g_autofree char *name = g_path_get_basename(path);

	g_clear_pointer(&program->script, g_free);
	program->seeks_script = cp_matches_any(name, interpreters);
}

/* A kernel trace has no command lines, but an interpreter's first own source file is its script. */
void cp_program_open(cp_program *program, const char *path)
{
	static const char *const sources[] = {
		"*.py", "*.pl", "*.rb", "*.js", "*.mjs", "*.php", "*.lua", "*.jar", "*.sh", NULL,
	};
	static const char *const libraries[] = {
		"/etc/*",       "/usr/lib*",     "/usr/local/lib*",  "/usr/share/*",
		"*/lib/ruby/*", "*/lib/python*", "*/node_modules/*", NULL,
	};

	if (program->seeks_script && cp_matches_any(path, sources) &&
	    !cp_matches_any(path, libraries)) {
		program->script = g_path_get_basename(path);
		program->seeks_script = FALSE;
	}
}
