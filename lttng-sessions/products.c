/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/products.h"

#include <string.h>
#include <sys/stat.h>

#include "lttng-sessions/template.h"

struct cp_products {
	const cp_recipe *recipe;
	GStrv paths;
	/* The stamp of each file before the build that is running. */
	cp_config *expected;
	/* For each key, the stamps of the files that its build wrote. */
	GHashTable *kept;
};

cp_products *cp_products_new(const cp_recipe *recipe)
{
	cp_products *products = g_new0(cp_products, 1);

	products->recipe = recipe;
	products->paths = cp_recipe_paths(recipe, CP_STEP_SERVER | CP_STEP_PROGRAM);
	products->kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       (GDestroyNotify)cp_config_free);
	return products;
}

void cp_products_free(cp_products *products)
{
	if (products) {
		g_strfreev(products->paths);
		cp_config_free(products->expected);
		g_hash_table_unref(products->kept);
		g_free(products);
	}
}

/* A text that changes when the file does. A folder changes with whatever runs in it. */
static char *stamp_of(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
		return g_strdup("none");
	}
	return S_ISDIR(status.st_mode)
		       ? g_strdup("folder")
		       : g_strdup_printf("%ju %jd %jd.%09ld", (uintmax_t)status.st_ino,
					 (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
					 status.st_ctim.tv_nsec);
}

static gboolean has_stamp(const char *path, const char *stamp)
{
	g_autofree char *now = stamp_of(path);

	return g_strcmp0(now, stamp) == 0;
}

static gboolean is_named_after_build(const cp_recipe *recipe, const char *path,
				     const cp_config *config)
{
	for (size_t index = 0; index < cp_config_count(config); index++) {
		const char *name = cp_config_name(config, index);

		name += *name == '@';
		if (cp_recipe_reaches(recipe, name, CP_STEP_BUILD) &&
		    !cp_template_uses(path, name)) {
			return FALSE;
		}
	}
	return TRUE;
}

void cp_products_expect(cp_products *products, const cp_config *config)
{
	cp_config_free(products->expected);
	products->expected = cp_config_new();
	for (char **pattern = products->paths; *pattern; pattern++) {
		g_autofree char *path = cp_template_expand(*pattern, config);
		g_autofree char *stamp = stamp_of(path);

		cp_config_set(products->expected, path, stamp);
	}
}

void cp_products_note(cp_products *products, const cp_config *config, const char *key)
{
	g_autoptr(cp_config) written = cp_config_new();

	g_hash_table_remove(products->kept, key);
	for (char **pattern = products->paths; *pattern; pattern++) {
		g_autofree char *path = cp_template_expand(*pattern, config);
		g_autofree char *stamp = stamp_of(path);

		if (g_str_equal(stamp, cp_config_lookup(products->expected, path))) {
			continue;
		}
		if (!is_named_after_build(products->recipe, *pattern, config)) {
			return;
		}
		cp_config_set(written, path, stamp);
	}
	if (cp_config_count(written) > 0) {
		g_hash_table_insert(products->kept, g_strdup(key), g_steal_pointer(&written));
	}
}

gboolean cp_products_have(const cp_products *products, const char *key)
{
	const cp_config *written = g_hash_table_lookup(products->kept, key);
	gboolean is_intact = written != NULL;

	for (size_t index = 0; is_intact && index < cp_config_count(written); index++) {
		is_intact =
			has_stamp(cp_config_name(written, index), cp_config_value(written, index));
	}
	return is_intact;
}

/* An argument such as {level}, -O{level} or level={level} only passes a value on. */
static gboolean looks_like_file(const char *path)
{
	return *path != '-' && !strpbrk(path, " =") &&
	       !(*path == '{' && path[strcspn(path, "}")] && !path[strcspn(path, "}") + 1]);
}

gboolean cp_products_look_separate(const cp_recipe *recipe, const cp_config *config)
{
	g_auto(GStrv) paths = cp_recipe_paths(recipe, CP_STEP_SERVER | CP_STEP_PROGRAM);

	for (char **path = paths; *path; path++) {
		if (looks_like_file(*path) && is_named_after_build(recipe, *path, config)) {
			return TRUE;
		}
	}
	return FALSE;
}
