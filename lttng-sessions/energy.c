/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/energy.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "lttng-sessions/files.h"

typedef struct {
	char *folder;
	const char *file;
	/* Whether it gives microwatts, and not a running total of microjoules. */
	gboolean is_power;
	/* Where the total wraps, or NaN if that is not known. */
	double range_uj;
	double last;
} sensor;

struct cp_energy {
	char *source;
	GArray *sensors;
	gint64 last_us;
	double used_uj;
};

static void clear_sensor(void *data)
{
	g_free(((sensor *)data)->folder);
}

static gboolean add_sensor(cp_energy *energy, const char *folder, const char *file)
{
	sensor added = {.file = file, .is_power = g_str_has_prefix(file, "power")};

	if (isnan(cp_file_read_number(folder, file))) {
		return FALSE;
	}
	added.folder = g_strdup(folder);
	added.range_uj = cp_file_read_number(folder, "max_energy_range_uj");
	g_array_append_val(energy->sensors, added);
	return TRUE;
}

/*
 * Zones overlap: a package includes its cores, psys includes the packages, and the mmio interface
 * repeats them. Packages and memory count each joule once.
 */
static void add_powercap_zones(cp_energy *energy, const char *root)
{
	g_auto(GStrv) names = cp_files_matching(root, "sys/class/powercap/*/name");

	for (char **path = names; *path; path++) {
		g_autofree char *folder = g_path_get_dirname(*path);
		g_autofree char *name = cp_file_read_text(*path);

		if (name && (g_str_has_prefix(name, "package") || g_str_equal(name, "dram")) &&
		    !strstr(strrchr(folder, '/'), "mmio")) {
			add_sensor(energy, folder, "energy_uj");
		}
	}
}

/* The class of a PCI bridge, as which some processors give their power. */
#define BRIDGE_CLASS "0x06"

/*
 * Whether it measures a supply or one part, and so not the machine. A battery's power is that of
 * its charging when plugged in. Of all parents only a power supply has a `type`.
 */
static gboolean measures_something_else(const char *device)
{
	static const char *const names[] = {"bat*",   "*battery*", "*charger*", "ac",     "ac[0-9]",
					    "acad",   "adp*",      "ucsi*",     "tcpm*",  "*gpu*",
					    "radeon", "nouveau",   "nvidia*",   "i915*",  "xe",
					    "mali*",  "sfp*",      "*_bat*",    "*-bat*", NULL};
	g_autofree char *name_path = g_build_filename(device, "name", NULL);
	g_autofree char *type_path = g_build_filename(device, "device/type", NULL);
	g_autofree char *class_path = g_build_filename(device, "device/class", NULL);
	g_autofree char *name = cp_file_read_text(name_path);
	g_autofree char *class = cp_file_read_text(class_path);

	for (const char *const *pattern = names; name && *pattern; pattern++) {
		if (fnmatch(*pattern, name, FNM_CASEFOLD) == 0) {
			return TRUE;
		}
	}
	return g_file_test(type_path, G_FILE_TEST_EXISTS) ||
	       (class && !g_str_has_prefix(class, BRIDGE_CLASS));
}

/* A device's further sensors are usually parts of its first. */
static void add_hwmon_devices(cp_energy *energy, const char *root)
{
	static const char *const files[] = {"energy1_input", "power1_input", "power1_average",
					    NULL};
	g_auto(GStrv) devices = cp_files_matching(root, "sys/class/hwmon/hwmon*");

	for (char **device = devices; *device; device++) {
		if (measures_something_else(*device)) {
			continue;
		}
		for (const char *const *file = files; *file && !add_sensor(energy, *device, *file);
		     file++) {
		}
	}
}

/* Only the user can know what a board's sensor is wired to. */
static char *name_hwmon_devices(const cp_energy *energy)
{
	GString *text = g_string_new("hwmon (");

	for (size_t index = 0; index < energy->sensors->len; index++) {
		const char *folder = g_array_index(energy->sensors, sensor, index).folder;
		g_autofree char *path = g_build_filename(folder, "name", NULL);
		g_autofree char *name = cp_file_read_text(path);

		g_string_append_printf(text, "%s%s", index > 0 ? ", " : "",
				       name ? name : strrchr(folder, '/') + 1);
	}
	return g_string_free(g_string_append_c(text, ')'), FALSE);
}

cp_energy *cp_energy_open(const char *root)
{
	g_autoptr(cp_energy) energy = g_new0(cp_energy, 1);

	energy->sensors = g_array_new(FALSE, FALSE, sizeof(sensor));
	g_array_set_clear_func(energy->sensors, clear_sensor);
	add_powercap_zones(energy, root);
	if (energy->sensors->len > 0) {
		energy->source = g_strdup("powercap");
	} else {
		add_hwmon_devices(energy, root);
		energy->source = name_hwmon_devices(energy);
	}
	return energy->sensors->len > 0 ? g_steal_pointer(&energy) : NULL;
}

void cp_energy_free(cp_energy *energy)
{
	if (energy) {
		g_array_unref(energy->sensors);
		g_free(energy->source);
		g_free(energy);
	}
}

const char *cp_energy_source(const cp_energy *energy)
{
	return energy->source;
}

const char *cp_energy_explain_absence(const char *root)
{
	g_auto(GStrv) counters = cp_files_matching(root, "sys/class/powercap/*/energy_uj");

	return counters[0] && access(counters[0], R_OK) != 0
		       ? "no readable sensor (powercap's need root)"
		       : "no readable sensor";
}

void cp_energy_sample(cp_energy *energy)
{
	const gint64 now_us = g_get_monotonic_time();
	const double seconds = (double)(now_us - energy->last_us) / G_USEC_PER_SEC;

	for (size_t index = 0; index < energy->sensors->len; index++) {
		sensor *meter = &g_array_index(energy->sensors, sensor, index);
		const double value = cp_file_read_number(meter->folder, meter->file);

		if (meter->is_power) {
			energy->used_uj += seconds * (value + meter->last) / 2;
		} else {
			energy->used_uj +=
				value - meter->last + (value < meter->last ? meter->range_uj : 0);
		}
		meter->last = value;
	}
	energy->last_us = now_us;
}

double cp_energy_take(cp_energy *energy)
{
	double used_uj;

	cp_energy_sample(energy);
	used_uj = energy->used_uj;
	energy->used_uj = 0;
	return used_uj / 1e6;
}
