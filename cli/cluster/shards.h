/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/parameters/settings.h"

/*
 * Makes the folder of the shard that the settings now name, saves or checks its study.conf, and
 * counts the runs that it lacks.
 */
typedef gboolean (*cp_shard_opener)(void *data, size_t *runs_left, GError **error);

/* Refuses the flags of `record --slurm` where they would do nothing or contradict others. */
gboolean cp_shards_check_flags(const cp_settings *settings, GError **error);

/* Records each unfinished shard of a study as a Slurm task. Sets `shard` as it goes. */
gboolean cp_shards_record(cp_settings *settings, cp_shard_opener open_shard, void *data,
			  GError **error);
