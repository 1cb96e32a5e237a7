/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

typedef enum {
	CP_RULE_USER,
	CP_RULE_KERNEL,
	CP_RULE_SYSCALL,
} cp_rule_kind;

/* Events to record, as `lttng enable-event` would take them. */
typedef struct {
	cp_rule_kind kind;
	/* May hold `*`. */
	char *name;
	/* May be NULL. */
	char *filter;
	GPtrArray *exclusions;
	/* Whether it is worth a warning if no such event comes. */
	gboolean is_expected;
} cp_rule;

/* What to record: the event rules of some session profiles. */
typedef struct cp_profile cp_profile;

cp_profile *cp_profile_new(void);
void cp_profile_free(cp_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_profile, cp_profile_free)

/* Adds a bundled profile by its name, or a file in the format of `lttng save` and `lttng load`. */
gboolean cp_profile_load(cp_profile *profile, const char *name, GError **error);
void cp_profile_add(cp_profile *profile, cp_rule_kind kind, const char *name);

size_t cp_profile_count(const cp_profile *profile);
const cp_rule *cp_profile_rule(const cp_profile *profile, size_t index);
gboolean cp_profile_has_kernel_rules(const cp_profile *profile);
gboolean cp_profile_has_rule_starting(const cp_profile *profile, const char *prefix);

/* The binaries whose addresses its filters name: from build ID to the path that each had. */
GHashTable *cp_profile_filtered_builds(const cp_profile *profile);

/* Whether a channel asks for this context, named as in the file: "IP". */
gboolean cp_profile_has_context(const cp_profile *profile, const char *type);

/* The LD_PRELOAD list of the LTTng-UST helpers that emit the profile's events; may be empty. */
char *cp_profile_helpers(const cp_profile *profile);
