#!/usr/bin/env bats
# System settings and energy sensors, in a substitute root folder: never the machine's own.
# shellcheck disable=SC2016

load common
load lttng
load runs

cpus=root/sys/devices/system/cpu
zones=root/sys/class/powercap

# put FILE VALUE
put() {
	mkdir -p "$(dirname "$1")"
	echo "$2" >"$1"
}

setup() {
	enter_scratch_folder
	unset XDG_STATE_HOME
	put root/proc/sys/kernel/random/boot_id first-boot
	put root/proc/sys/vm/swappiness 60
	mkdir -p $cpus/cpu0
	for cpu in 1 2; do
		put $cpus/cpu$cpu/online 1
		put $cpus/cpufreq/policy$cpu/scaling_min_freq 400000
		put $cpus/cpufreq/policy$cpu/scaling_max_freq 3000000
		put $cpus/cpufreq/policy$cpu/scaling_governor powersave
	done
	cp -r root original
	record=(causalperf record --no-trace --system-root root --output study --warm-up-runs 0)
}

start_waiting_study() {
	rm -rf study waiting
	"${record[@]}" --vary s=10 --sysctl 'vm.swappiness={s}' --cores-online 1 \
		-- sh -c 'echo $$ >waiting; exec sleep 600' 3>&- &
}

@test "settings hold during a run, and are restored after success and failure" {
	run -0 "${record[@]}" --vary n=1,2 --runs 2 --sysctl 'vm.swappiness={n}0' --cores-online '{n}' \
		--cpu-frequency '{n}000000' --sysfs '/sys/devices/system/cpu/cpufreq/*/scaling_governor=g{n}' \
		-- sh -c "cat root/proc/sys/vm/* $cpus/*/online $cpus/cpufreq/policy2/* >seen{n}; exit \$(({n} - 1))"
	equals "$(xargs <seen1)" "10 0 0 g1 1000000 1000000"
	equals "$(xargs <seen2)" "20 1 0 g2 2000000 2000000"
	diff -r original root
}

@test "of a menu, the choice is restored" {
	put root/sys/kernel/mm/enabled 'always [madvise] never'
	"${record[@]}" --vary h=never --runs 1 --sysfs 'kernel/mm/enabled={h}' -- true
	equals "$(<root/sys/kernel/mm/enabled)" madvise
}

@test "a setting that is not there is an error, and those before it are restored" {
	run -1 "${record[@]}" --vary s=1 --sysctl 'vm.swappiness={s}' --sysctl vm.swapiness=1 -- true
	contains "$output" "no setting /proc/sys/vm/swapiness"
	put outside kept
	run -1 "${record[@]}" --vary s=1 --sysfs '../../outside={s}' -- true
	equals "$(<outside)" kept
	diff -r original root
}

@test "settings are restored after a signal" {
	for signal in INT TERM QUIT; do
		start_waiting_study
		wait_until test -s waiting
		equals "$(<root/proc/sys/vm/swappiness)" 10
		stop_with $signal
		diff -r original root
	done
}

@test "after a kill, the journal restores them; a live study is not disturbed" {
	start_waiting_study
	wait_until test -s waiting
	run -1 causalperf record --restore --system-root root
	contains "$output" "Another study is changing system settings"
	stop_with KILL
	equals "$(<root/proc/sys/vm/swappiness)" 10
	run -0 causalperf record --restore --system-root root
	contains "$output" "They are restored"
	diff -r original root

	start_waiting_study
	stop_with KILL
	run -0 "${record[@]}" --vary a=1 --runs 1 -- true
	diff -r original root
}

@test "a journal of version 1 is read, unless the machine has restarted since" {
	start_waiting_study
	stop_with KILL
	local journal
	journal=$(echo .local/state/causalperf/*.json)
	cp "$CP_SRCDIR/tests/data/journal-v1.json" "$journal"
	causalperf record --restore --system-root root
	equals "$(<root/proc/sys/vm/swappiness)" 33

	cp "$CP_SRCDIR/tests/data/journal-v1.json" "$journal"
	put root/proc/sys/kernel/random/boot_id second-boot
	put root/proc/sys/vm/swappiness 1
	causalperf record --restore --system-root root
	equals "$(<root/proc/sys/vm/swappiness)" 1

	echo '{"format"' >"$journal"
	run -1 causalperf record --restore --system-root root
	contains "$output" "is damaged"
}

# zone FOLDER NAME
zone() {
	put "$zones/$1/name" "$2"
	put "$zones/$1/energy_uj" 9000000
	put "$zones/$1/max_energy_range_uj" 10000000
}

@test "energy adds packages and memory once each, across a counter's wrap-around" {
	zone intel-rapl:0 package-0
	zone intel-rapl:0:0 core
	zone intel-rapl:0:1 dram
	zone intel-rapl-mmio:0 package-0
	run -0 "${record[@]}" --vary joules=3 --runs 4 -- sh -c 'for file in '$zones'/*/energy_uj; do
		echo $((($(cat $file) + {joules}000000) % 10000000)) >new; mv new $file; done'
	contains "$output" "Energy: powercap"
	equals "$(cells metric.energy_j | tally)" "6:4"
}

@test "energy comes from hwmon's counters, or from its power over time" {
	local device=root/sys/class/hwmon/hwmon0
	put $device/energy1_input 1000000
	"${record[@]}" --vary to=3500000 --runs 1 -- sh -c "echo {to} >new; mv new $device/energy1_input"
	equals "$(cells metric.energy_j)" 2.5

	rm -r study $device
	put $device/power1_input 20000000
	"${record[@]}" --vary seconds=0.3 --runs 1 -- sleep '{seconds}'
	paste <(cells metric.energy_j) <(cells metric.wall_ms) |
		awk '{ watts = 1000 * $1 / $2; exit !(watts >= 19.99 && watts < 60) }'
}

@test "a battery's, a GPU's or a card's sensor is not the machine's energy" {
	local devices=root/sys/class/hwmon number
	for number in 0 1 2 3; do
		put $devices/hwmon$number/power1_input 20000000
	done
	put $devices/hwmon0/name BAT0
	put $devices/hwmon1/name amdgpu
	put $devices/hwmon2/device/type Battery
	put $devices/hwmon3/device/class 0x020000
	run -0 "${record[@]}" --vary to=1 --runs 1 -- true '{to}'
	contains "$output" "Energy: no readable sensor"
	lacks "$(<study/runs.csv)" energy_j

	rm -r study
	put $devices/hwmon4/name amd_energy
	put $devices/hwmon4/energy1_input 1000000
	run -0 "${record[@]}" --vary to=3000000 --runs 1 -- sh -c "echo {to} >new; mv new $devices/hwmon4/energy1_input"
	contains "$output" "Energy: hwmon (amd_energy)."
	equals "$(cells metric.energy_j)" 2
}

@test "powercap's counters that need root are said to" {
	allow_tracing
	zone intel-rapl:0 package-0
	chmod 0 $zones/*/energy_uj
	run -0 unprivileged "${record[@]}" --vary a=1 --runs 1 -- true '{a}'
	contains "$output" "powercap's need root"
}

@test "the policy of an offline CPU is passed over" {
	put $cpus/cpufreq/policy1/affected_cpus 1
	put $cpus/cpufreq/policy2/affected_cpus ''
	# Reading these fails, as it does with EBUSY in the kernel's.
	for file in "$cpus"/cpufreq/policy2/scaling_*; do
		rm "$file"
		mkdir "$file"
	done
	"${record[@]}" --vary f=900000 --runs 1 --cpu-frequency '{f}' \
		--sysfs 'devices/system/cpu/cpufreq/*/scaling_governor=g' -- sh -c "cat $cpus/cpufreq/policy1/s* >seen"
	equals "$(xargs <seen)" "g 900000 900000"
	run -1 "${record[@]}" --output other --vary g=1 --sysfs 'devices/system/cpu/cpufreq/policy2/scaling_governor={g}' -- true
	contains "$output" "are offline"
}

# restores STEM AMOUNT SET RATIO VALUE ORDER: sets one of a pair that has these two values, while
# the program zeroes the other as the kernel does. ORDER is what the journal would write, in turn.
restores() {
	local vm=root/proc/sys/vm other=$2
	[[ $3 == ratio ]] || other=ratio
	put "$vm/$1_ratio" "$4"
	put "$vm/$1_$2" "$5"
	rm -rf study
	"${record[@]}" --vary n=50 --runs 1 --sysctl "vm.$1_$3={n}" \
		-- sh -c "echo 0 >$vm/$1_$other; cp .local/state/causalperf/*.json journal"
	equals "$(cat "$vm/$1_ratio" "$vm/$1_$2" | xargs)" "$4 $5"
	equals "$(jq --raw-output '.changes | reverse[] | (.path | sub(".*_"; "")) + "=" + .value' journal | xargs)" "$6"
}

@test "a limit's counterpart, which the kernel zeroes, is restored without writing a 0 that it refuses" {
	restores dirty bytes bytes 20 0 "ratio=20 bytes=0"
	restores dirty bytes ratio 0 8192 "bytes=8192 ratio=0"
	restores dirty bytes bytes 0 0 "ratio=1 ratio=0 bytes=0"
	restores dirty_background bytes bytes 10 0 "ratio=10 bytes=0"
	restores overcommit kbytes kbytes 60 0 "ratio=60 kbytes=0"
}
