/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"

/*
 * Changes files of procfs and sysfs, and puts them back. Each former value is in a journal on disk
 * before it is changed, so that it can be put back after a kill too. There is a journal for each
 * user and root folder, and one process at a time can hold it.
 */
typedef struct cp_system cp_system;

/* Takes the journal, and restores what a killed process left in it, with a warning. */
cp_system *cp_system_open(const char *root, cp_warnings *warnings, GError **error);
/* Restores first, if that has not been done. */
void cp_system_free(cp_system *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_system, cp_system_free)

/* Restores what a killed process left, if anything, unless a live one holds the journal. */
gboolean cp_system_recover(const char *root, cp_warnings *warnings, GError **error);

/* "vm.swappiness=10". */
gboolean cp_system_set_sysctl(cp_system *system, const char *assignment, GError **error);
/* "kernel/mm/transparent_hugepage/enabled=never". The path may start with /sys, and be a pattern.
 */
gboolean cp_system_set_sysfs(cp_system *system, const char *assignment, GError **error);
/* Pins every online CPU to a frequency in kHz. */
gboolean cp_system_set_frequency(cp_system *system, const char *kilohertz, GError **error);
/* Leaves the first `count` CPUs online, and only those. */
gboolean cp_system_set_cores(cp_system *system, const char *count, GError **error);

/* Undoes the changes, the last one first. What cannot be undone stays in the journal. */
gboolean cp_system_restore(cp_system *system, GError **error);
