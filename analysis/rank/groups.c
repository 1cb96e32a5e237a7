/* SPDX-License-Identifier: MIT */

#include <fnmatch.h>
#include <string.h>

#include "analysis/rank/results.h"
#include "base/error.h"
#include "table/server.h"

/* The names that LTTng, perf and ftrace give the kernel's events and system calls. */
#define CALL "sys*_@(enter|entry|exit)_"
static const char *const built_in_rules[] = {
	"scheduler=*@(sched_|context-switches|cpu-migrations|" CALL "futex)*",
	"memory=*@(kmem|mm_|page_fault|page-faults|minor-faults|major-faults|vmscan|compaction|"
	"huge_memory|tlb|lttng_ust_libc:|" CALL "@(mmap|munmap|mremap|madvise|mprotect|brk))*",
	"block-io=@(block[_:]|scsi[_:]|nvme[_:]|*block-reads|*block-writes|writeback[_:])*",
	"network=@(@(net|napi|skb|sock|tcp|udp)[_:]|*" CALL "@(send|recv|accept|connect|socket))*",
	"file-systems=*@(ext4[_:]|xfs[_:]|btrfs[_:]|f2fs[_:]|jbd2[_:]|nfs[_:]|filemap|vfs[_:]|" CALL
	"@(read|pread|write|pwrite|open|close|fsync|fdatasync|sync|lseek|*stat|unlink|rename))*",
	NULL,
};

static gboolean rule_matches(const char *rule, const char *event)
{
	const cp_column_kind kind = cp_header_kind(event);
	const gboolean is_of_event = kind == CP_KIND_COUNT || kind == CP_KIND_COUNTER ||
				     kind == CP_KIND_SUM || kind == CP_KIND_TIME;
	const char *pattern = strchr(rule, '=') + 1;
	const char *name = cp_header_name(event);

	return fnmatch(pattern, event, FNM_EXTMATCH) == 0 ||
	       (is_of_event &&
		(fnmatch(pattern, name, FNM_EXTMATCH) == 0 ||
		 fnmatch(pattern, cp_without_server_prefix(name), FNM_EXTMATCH) == 0));
}

gboolean cp_groups_check(const char *const *rules, const cp_study *study, cp_warnings *warnings,
			 GError **error)
{
	for (; rules && *rules; rules++) {
		const char *equals = strchr(*rules, '=');
		gboolean is_used = FALSE;

		if (!equals || equals == *rules || !equals[1]) {
			return cp_fail_usage(error,
					     "--group: \"%s\" is not NAME=GLOB. Write it like "
					     "memory=kmem_*.",
					     *rules);
		}
		for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
			is_used |= rule_matches(*rules, cp_column_header(cp_study_column(
								study, CP_ROLE_EVENT, index)));
		}
		if (!is_used) {
			cp_warn(warnings, "empty-group", "The group %s matches no event.", *rules);
		}
	}
	return TRUE;
}

/* Events that always move together go where the first of them that has a rule goes. */
static char *group_by(const char *const *rules, const cp_part *event)
{
	for (size_t index = 0; rules && index <= event->also->len; index++) {
		const char *name = index == 0 ? event->name : event->also->pdata[index - 1];

		for (const char *const *rule = rules; *rule; rule++) {
			if (rule_matches(*rule, name)) {
				return g_strndup(*rule, strcspn(*rule, "="));
			}
		}
	}
	return NULL;
}

static cp_part *ensure_group(GPtrArray *groups, const char *name)
{
	for (size_t index = 0; index < groups->len; index++) {
		if (g_str_equal(((cp_part *)groups->pdata[index])->name, name)) {
			return groups->pdata[index];
		}
	}
	g_ptr_array_add(groups, cp_part_new(name));
	return groups->pdata[groups->len - 1];
}

void cp_groups_attribute(const char *const *rules, const GPtrArray *via, GPtrArray *groups)
{
	for (size_t index = 0; index < via->len; index++) {
		const cp_part *event = via->pdata[index];
		g_autofree char *own = group_by(rules, event);
		g_autofree char *built_in = group_by(built_in_rules, event);

		if (own || built_in) {
			ensure_group(groups, own ? own : built_in)->share += event->share;
		}
	}
	cp_parts_sort(groups);
}
