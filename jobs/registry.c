/* SPDX-License-Identifier: MIT */
/* The list of jobs is apart from job.c, which the jobs themselves call. */
#include "jobs/job.h"

#include "catalogue.h"

#define DECLARE_JOB(name) extern const cp_job cp_##name##_job;
#define LIST_JOB(name) &cp_##name##_job,

CP_EACH_JOB(DECLARE_JOB)

const cp_job *const *cp_jobs(void)
{
	static const cp_job *const jobs[] = {CP_EACH_JOB(LIST_JOB) NULL};

	return jobs;
}

const cp_job *cp_job_find(const char *name)
{
	for (const cp_job *const *job = cp_jobs(); *job; job++) {
		if (g_str_equal((*job)->synopsis.name, name)) {
			return *job;
		}
	}
	return NULL;
}
