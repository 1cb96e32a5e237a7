/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/write.h"
#include "lttng-sessions/files.h"

#define JOURNAL_FORMAT "causalperf.journal"
#define JOURNAL_VERSION 1
#define CPU_FOLDER "sys/devices/system/cpu"

struct cp_system {
	char *root;
	char *boot_id;
	char *journal_path;
	int lock;
	/* An array of {path, value}: what to put back, in the order of the changes. */
	json_t *changes;
};

/* Two ways to state one limit. Setting either makes the kernel zero the other. */
typedef struct {
	const char *ratio;
	const char *amount;
} counterparts;

static const counterparts *find_counterparts(const char *path)
{
	static const counterparts pairs[] = {
		{"/proc/sys/vm/dirty_ratio", "/proc/sys/vm/dirty_bytes"},
		{"/proc/sys/vm/dirty_background_ratio", "/proc/sys/vm/dirty_background_bytes"},
		{"/proc/sys/vm/overcommit_ratio", "/proc/sys/vm/overcommit_kbytes"},
	};

	for (size_t index = 0; index < G_N_ELEMENTS(pairs); index++) {
		if (g_str_has_suffix(path, pairs[index].ratio) ||
		    g_str_has_suffix(path, pairs[index].amount)) {
			return &pairs[index];
		}
	}
	return NULL;
}

/* Home folders can be shared between machines, so the name tells the host too. */
static cp_system *system_new(const char *root)
{
	cp_system *system = g_new0(cp_system, 1);
	g_autofree char *real_root = realpath(root, NULL);
	g_autofree char *boot_path = g_build_filename(root, "proc/sys/kernel/random/boot_id", NULL);
	g_autofree char *state = g_build_filename(g_get_home_dir(), ".local/state", NULL);
	const char *chosen_state = g_getenv("XDG_STATE_HOME");

	system->root = g_strdup(real_root ? real_root : root);
	system->boot_id = cp_file_read_text(boot_path);
	system->journal_path = g_strdup_printf("%s/causalperf/journal-%s-%08x.json",
					       chosen_state && *chosen_state ? chosen_state : state,
					       g_get_host_name(), g_str_hash(system->root));
	system->lock = -1;
	system->changes = json_array();
	return system;
}

void cp_system_free(cp_system *system)
{
	if (system) {
		cp_system_restore(system, NULL);
		if (system->lock >= 0) {
			close(system->lock);
		}
		json_decref(system->changes);
		g_free(system->journal_path);
		g_free(system->boot_id);
		g_free(system->root);
		g_free(system);
	}
}

static gboolean save_journal(const cp_system *system, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(json_t) journal = NULL;

	if (json_array_size(system->changes) == 0) {
		unlink(system->journal_path);
		return TRUE;
	}
	journal =
		json_pack("{s:s, s:i, s:s?, s:O}", "format", JOURNAL_FORMAT, "version",
			  JOURNAL_VERSION, "boot_id", system->boot_id, "changes", system->changes);
	cp_json_append(text, journal);
	return cp_write_file(system->journal_path, text->str, text->len, error);
}

static gboolean write_value(const char *path, const char *value)
{
	g_autofree char *line = g_strconcat(value, "\n", NULL);

	return cp_file_write_text(path, line);
}

/* Of a menu such as "always [madvise] never", the choice. */
static char *read_value(const char *path)
{
	g_autofree char *text = cp_file_read_text(path);
	const char *choice = text ? strchr(text, '[') : NULL;

	return choice ? g_strndup(choice + 1, strcspn(choice + 1, "]")) : g_steal_pointer(&text);
}

/* A write that was refused, or one that a kill came before, needs no undoing. */
static gboolean put_back(const char *path, const char *value)
{
	g_autofree char *current = read_value(path);

	return g_strcmp0(current, value) == 0 || write_value(path, value);
}

static gboolean fail_to_put_back(const cp_system *system, const char *path, const char *value,
				 GError **error)
{
	const counterparts *pair = errno == EINVAL ? find_counterparts(path) : NULL;

	/* The first release's journals lack the counterpart. */
	if (pair && g_str_has_suffix(path, pair->amount)) {
		return cp_fail_input(
			error,
			"Cannot put \"%s\" back in %s. Write the ratio that you want to %s, which undoes it.",
			value, path, pair->ratio);
	}
	return cp_fail_input(error,
			     "Cannot put \"%s\" back in %s: %s. Run `causalperf record --restore` "
			     "to try again; the former values are in %s.",
			     value, path, g_strerror(errno), system->journal_path);
}

gboolean cp_system_restore(cp_system *system, GError **error)
{
	gboolean is_restored = TRUE;

	if (json_array_size(system->changes) == 0) {
		return TRUE;
	}
	for (size_t index = json_array_size(system->changes); index-- > 0;) {
		const json_t *change = json_array_get(system->changes, index);
		const char *value = json_string_value(json_object_get(change, "value"));
		g_autofree char *path = g_build_filename(
			system->root, json_string_value(json_object_get(change, "path")), NULL);

		if (put_back(path, value)) {
			json_array_remove(system->changes, index);
		} else if (is_restored) {
			is_restored = fail_to_put_back(system, path, value, error);
		}
	}
	return save_journal(system, is_restored ? error : NULL) && is_restored;
}

static gboolean is_setting(const char *path)
{
	return (g_str_has_prefix(path, "proc/sys/") || g_str_has_prefix(path, "sys/")) &&
	       !strstr(path, "/..");
}

static gboolean is_journal(json_t *journal)
{
	const char *format = "";
	json_t *changes = NULL;
	int version = 0;

	json_unpack(journal, "{s:s, s:i, s:o}", "format", &format, "version", &version, "changes",
		    &changes);
	for (size_t index = 0; index < json_array_size(changes); index++) {
		const char *path;
		const char *value;

		if (json_unpack(json_array_get(changes, index), "{s:s, s:s}", "path", &path,
				"value", &value) != 0 ||
		    !is_setting(path)) {
			return FALSE;
		}
	}
	return g_str_equal(format, JOURNAL_FORMAT) && version == JOURNAL_VERSION &&
	       json_is_array(changes);
}

static gboolean replay_journal(cp_system *system, cp_warnings *warnings, GError **error)
{
	g_autoptr(json_t) journal = NULL;

	if (!g_file_test(system->journal_path, G_FILE_TEST_EXISTS)) {
		return TRUE;
	}
	journal = json_load_file(system->journal_path, 0, NULL);
	if (!is_journal(journal)) {
		return cp_fail_input(
			error,
			"%s is damaged or from a later release. Restore the system settings "
			"that it lists yourself, and delete it.",
			system->journal_path);
	}
	/* A restart has reset the settings, perhaps to other values than the journal's. */
	if (g_strcmp0(json_string_value(json_object_get(journal, "boot_id")), system->boot_id) !=
	    0) {
		return save_journal(system, error);
	}
	json_array_extend(system->changes, json_object_get(journal, "changes"));
	if (!cp_system_restore(system, error)) {
		return FALSE;
	}
	cp_warn(warnings, "settings-restored",
		"An earlier study was killed while system settings were changed. They are restored.");
	return TRUE;
}

static gboolean take_lock(cp_system *system, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(system->journal_path);
	g_autofree char *path = g_strconcat(system->journal_path, ".lock", NULL);

	g_mkdir_with_parents(folder, 0700);
	system->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (system->lock < 0) {
		return cp_fail_input(
			error,
			"Cannot keep a journal of system settings in %s: %s. Name another "
			"folder in XDG_STATE_HOME.",
			folder, g_strerror(errno));
	}
	return flock(system->lock, LOCK_EX | LOCK_NB) == 0 ||
	       cp_fail_input(error, "Another study is changing system settings. Wait for its end.");
}

cp_system *cp_system_open(const char *root, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_system) system = system_new(root);

	if (!take_lock(system, error) || !replay_journal(system, warnings, error)) {
		return NULL;
	}
	return g_steal_pointer(&system);
}

gboolean cp_system_recover(const char *root, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_system) system = system_new(root);

	return !g_file_test(system->journal_path, G_FILE_TEST_EXISTS) || !take_lock(system, NULL) ||
	       replay_journal(system, warnings, error);
}

/* FALSE if the value is NULL, or no text. */
static gboolean note_former(cp_system *system, const char *path, const char *value)
{
	const char *relative = path + strlen(system->root);

	return json_array_append_new(system->changes, json_pack("{s:s, s:s}", "path",
								relative + strspn(relative, "/"),
								"value", value)) == 0;
}

/*
 * The journal is replayed from its end, so the one that is in force goes in last. Putting it back
 * zeroes the other, which would refuse a 0. If both are 0, a ratio of 1 on the way does that.
 */
static void note_counterparts(cp_system *system, const counterparts *pair)
{
	g_autofree char *ratio_path = g_build_filename(system->root, pair->ratio, NULL);
	g_autofree char *amount_path = g_build_filename(system->root, pair->amount, NULL);
	g_autofree char *ratio = read_value(ratio_path);
	g_autofree char *amount = read_value(amount_path);

	if (g_strcmp0(amount, "0") != 0) {
		note_former(system, ratio_path, ratio);
		note_former(system, amount_path, amount);
		return;
	}
	note_former(system, amount_path, amount);
	note_former(system, ratio_path, ratio);
	if (g_strcmp0(ratio, "0") == 0) {
		note_former(system, ratio_path, "1");
	}
}

static gboolean fail_to_set(const char *path, const char *value, GError **error)
{
	return cp_fail_input(error, "Cannot write \"%s\" to %s: %s. %s", value, path,
			     g_strerror(errno),
			     errno == EACCES ? "That needs root." : "Check the value.");
}

static gboolean set_file(cp_system *system, const char *path, const char *value, GError **error)
{
	g_autofree char *former = read_value(path);
	const counterparts *pair = find_counterparts(path);

	if (g_strcmp0(former, value) == 0) {
		return TRUE;
	}
	if (former && access(path, W_OK) != 0) {
		return fail_to_set(path, value, error);
	}
	if (former && pair) {
		note_counterparts(system, pair);
	} else if (!note_former(system, path, former)) {
		return cp_fail_input(error,
				     "Cannot read %s, so it could not be restored. Change it with "
				     "--prepare instead.",
				     path);
	}
	return save_journal(system, error) &&
	       (write_value(path, value) || fail_to_set(path, value, error));
}

/* A cpufreq policy whose CPUs are all offline keeps its files, which then refuse any use. */
static gboolean is_of_offline_policy(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *list_path = g_build_filename(folder, "affected_cpus", NULL);
	g_autofree char *cpus = cp_file_read_text(list_path);

	return g_file_test(list_path, G_FILE_TEST_EXISTS) && (!cpus || !*cpus);
}

static gboolean set_matching(cp_system *system, const char *pattern, const char *value,
			     GError **error)
{
	g_auto(GStrv) paths = cp_files_matching(system->root, pattern);
	gboolean is_set = FALSE;

	if (!is_setting(pattern) || !paths[0]) {
		return cp_fail_input(error, "This system has no setting /%s. Check its name.",
				     pattern);
	}
	for (char **path = paths; *path; path++) {
		if (is_of_offline_policy(*path)) {
			continue;
		}
		if (!set_file(system, *path, value, error)) {
			return FALSE;
		}
		is_set = TRUE;
	}
	return is_set || cp_fail_input(error, "The CPUs of /%s are offline. Name others.", pattern);
}

static gboolean assign(cp_system *system, const char *folder, const char *name,
		       const char *assignment, GError **error)
{
	const char *equals = strchr(assignment, '=');
	g_autofree char *pattern = g_build_filename(folder, name, NULL);

	if (!equals) {
		return cp_fail_usage(error, "Write the system setting \"%s\" as NAME=VALUE.",
				     assignment);
	}
	return set_matching(system, pattern, equals + 1, error);
}

gboolean cp_system_set_sysctl(cp_system *system, const char *assignment, GError **error)
{
	g_autofree char *name = g_strndup(assignment, strcspn(assignment, "="));

	/* As with sysctl(8), slashes let a part of the name hold dots. */
	return assign(system, "proc/sys", strchr(name, '/') ? name : g_strdelimit(name, ".", '/'),
		      assignment, error);
}

gboolean cp_system_set_sysfs(cp_system *system, const char *assignment, GError **error)
{
	g_autofree char *path = g_strndup(assignment, strcspn(assignment, "="));

	return assign(system, "sys", path + (g_str_has_prefix(path, "/sys/") ? strlen("/sys") : 0),
		      assignment, error);
}

gboolean cp_system_set_frequency(cp_system *system, const char *kilohertz, GError **error)
{
	if (!g_ascii_string_to_unsigned(kilohertz, 10, 1, G_MAXUINT, NULL, NULL)) {
		return cp_fail_usage(error,
				     "--cpu-frequency takes kHz, such as 1200000, not \"%s\".",
				     kilohertz);
	}
	return set_matching(system, CPU_FOLDER "/cpufreq/policy*/scaling_max_freq", kilohertz,
			    error) &&
	       set_matching(system, CPU_FOLDER "/cpufreq/policy*/scaling_min_freq", kilohertz,
			    error);
}

gboolean cp_system_set_cores(cp_system *system, const char *count, GError **error)
{
	g_auto(GStrv) cpus = cp_files_matching(system->root, CPU_FOLDER "/cpu[0-9]*");
	guint64 wanted;

	if (!cpus[0] ||
	    !g_ascii_string_to_unsigned(count, 10, 1, g_strv_length(cpus), &wanted, NULL)) {
		return cp_fail_usage(error, "--cores-online takes 1 to %u here, not \"%s\".",
				     g_strv_length(cpus), count);
	}
	/* The first CPU seldom can be taken offline, and never has to be. */
	for (guint cpu = 1; cpu < g_strv_length(cpus); cpu++) {
		g_autofree char *path = g_strdup_printf(CPU_FOLDER "/cpu%u/online", cpu);

		if (!set_matching(system, path, cpu < wanted ? "1" : "0", error)) {
			return FALSE;
		}
	}
	return TRUE;
}
