/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/parameters/settings.h"

/* The flags that spread work over machines (cli/cluster). No sink has them. */

/* `slurm` and `sbatch`. */
extern const cp_parameter cp_slurm_parameters[];
/* How `table` splits its inputs: `tasks`, `parts`, `print-tasks` and `task`. */
extern const cp_parameter cp_parts_parameters[];
/* How `record` splits its plan: `tasks`. */
extern const cp_parameter cp_shards_parameters[];
