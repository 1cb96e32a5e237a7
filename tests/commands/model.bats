#!/usr/bin/env bats
# `causalperf model`: each difficulty of taking a model from a trace, and the real trace.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load common
load kernel

# model [FLAG]...: sets `model` to the document for one client, from the folder `trace`.
model() {
	model=$(causalperf model trace --clients 1 --format json "$@" 2>/dev/null)
}

# calls_are TEXT: "from kind to mean, ...", in any order.
calls_are() {
	json_holds "$model" "[.calls[] | \"\(.from) \(.kind) \(.to) \(.mean)\"] | sort ==
		(\"$1\" | split(\", \") | sort)"
}

# task_has NAME CONDITION
task_has() {
	json_holds "$model" ".tasks[] | select(.name == \"$1\") | $2"
}

warns() {
	json_holds "$model" "any(.warnings[]; .code == \"$1\")"
}

# rounds PRELUDE <REQUEST: a client that thinks for 1 ms, twelve times, in one window.
rounds() {
	printf 'thread client 10\n%b\nclient begin\nrepeat 12\nclient sleep 1000\n' "$1"
	cat
	printf 'end\nclient finish\n'
}

# The server takes 300 us, and the client waits for it.
one_call() {
	cat <<-'END'
		client send 3 server
		client in recvfrom fd=3
		server recv 5
		server work 300
		server send 5 client
		server in epoll_wait epfd=4
		client recv 3
	END
}

@test "a request and an answer in several sends are one call" {
	rounds 'thread server 20' <<-'END' | kernel_trace trace
		client send 3 server
		client work 200
		client send 3
		client in recvfrom fd=3
		server recv 5 100
		server recv 5 28
		server work 100
		server send 5 client
		server work 200
		server send 5
		server work 50
		server in epoll_wait epfd=4
		client recv 3 128
	END
	model
	calls_are 'client sync server 1'
	task_has server '.demand_ns == 350000 and .second_phase_demand_ns == 50000 and .threads == 1'
	task_has client '.think_ns == 1000000 and .demand_ns == 200000'
	json_holds "$model" '.traced.model_matches and .traced.response_ns == 550000'
}

@test "asynchronous and forwarded calls" {
	rounds 'thread router 20\nthread store 30\nthread log 40' <<-'END' | kernel_trace trace
		client send 3 router
		client in recvfrom fd=4
		router recv 5
		router send 6 store
		router in recvfrom fd=5
		store recv 5
		store send 7 log
		store work 100
		store send 7
		store send 6 client
		store in recvfrom fd=5
		log recv 5 128
		log in recvfrom fd=5
		client recv 4
	END
	model
	calls_are 'client sync router 1, router forward store 1, store async log 2'
}

@test "start-up is cut off by the window, and a server that speaks first is still the server" {
	one_call | rounds 'thread server 20\nthread seed 30
		server send 9 seed\nseed recv 3
		server in accept fd=3\nclient in connect fd=3\nclient wake server\nclient in recvfrom fd=3
		server return 5\nserver send 5 client\nserver in epoll_wait epfd=4\nclient recv 3' |
		kernel_trace trace
	model
	calls_are 'client sync server 1'
}

@test "a client that is told to start is still a client" {
	one_call | rounds 'thread server 20\nthread boss 30
		client in recvfrom fd=9\nboss send 9 client\nclient recv 9' | kernel_trace trace
	model
	calls_are 'client sync server 1'
}

@test "a pool is counted from the whole trace, though one thread does the work" {
	one_call | sed 's|server|server-1|' | rounds 'thread server 20 20\nthread server-1 21 20
		thread server-2 22 20\nthread server-10 23 20\nthread janitor 24 20\nthread server-3 25 20
		server-2 in epoll_wait epfd=4\nserver-3 in nanosleep' | kernel_trace trace
	model
	task_has server '.threads == 3'
	warns threads-assumed
}

@test "a pool of processes leaves out its master and strangers of the same name" {
	one_call | rounds 'thread server/master 19\nthread server 20 20 19\nthread server/2 21 21 19
		thread server/stranger 50' | kernel_trace trace
	model
	task_has server '.threads == 2'
}

@test "a short-lived thread folds into the parent that waits for it" {
	rounds 'thread server 20\nthread store 30' <<-'END' | kernel_trace trace
		client send 3 server
		client in recvfrom fd=3
		server recv 5
		server work 100
		server fork helper 10$i 20
		server in futex uaddr=0x10
		helper work 400
		helper send 6 store
		helper in recvfrom fd=6
		store recv 5
		store send 5 helper
		store in recvfrom fd=5
		helper recv 6
		helper exit server
		server send 5 client
		server in epoll_wait epfd=4
		client recv 3
	END
	model
	calls_are 'client sync server 1, server sync store 1'
	task_has server '.threads == 1 and .demand_ns == 500000 and .delay_ns == 0'
}

@test "a dispatcher hands requests to a pool, whose threads are the ones counted" {
	rounds 'thread server 20\nthread pool/1 21 20\nthread pool/2 22 20
		pool/1 in futex uaddr=0x10\npool/2 in futex uaddr=0x10' <<-'END' | kernel_trace trace
		client send 3 server
		client in recvfrom fd=3
		server recv 5
		server work 20
		server wake pool/1
		server in epoll_wait epfd=4
		pool/1 work 400
		pool/1 send 5 client
		pool/1 in futex uaddr=0x10
		client recv 3
	END
	model
	task_has server '.threads == 2 and .demand_ns == 420000 and .delay_ns == 0'
}

@test "a shell's loop of short clients, and a process for each connection" {
	kernel_trace trace <<-'END'
		thread sh 10
		thread server 20
		server in accept fd=3
		sh begin
		repeat 12
		sh sleep 1000
		sh fork curl 10$i
		sh in recvfrom fd=7
		curl work 70
		curl in connect fd=3
		curl wake server
		curl send 3
		curl in recvfrom fd=3
		server return 5
		server work 20
		server fork session 20$i
		server in accept fd=3
		session call dup2 0 oldfd=5
		session work 30
		session recv 0
		session work 250
		session send 5 curl
		session call close 0 fd=5
		session exit
		curl recv 3
		curl send 1 sh
		curl exit
		sh recv 7
		end
		sh finish
	END
	model
	calls_are 'sh sync session 1'
	task_has sh '.demand_ns == 70000 and .delay_ns == 0'
	task_has session '.threads == null and .demand_ns == 300000'
}

@test "an interpreter is named by its script" {
	one_call | sed 's/server/python3/' | rounds 'thread python3 20
		python3 emit sched_process_exec filename="/usr/bin/python3"
		python3 call openat 3 filename="/usr/lib/python3.11/site.py"
		python3 call openat 3 filename="/srv/shop.py"
		python3 call openat 3 filename="/srv/helpers.py"' | kernel_trace trace
	model
	calls_are 'client sync shop.py 1'
}

@test "an untraced server and a disk are delays" {
	rounds 'thread server 20' <<-'END' | kernel_trace trace
		client send 3 server
		client in recvfrom fd=3
		server recv 5
		server send 6
		server in recvfrom fd=6
		idle 2000
		network server
		server recv 6
		server in fsync
		idle 700
		disk server
		server send 5 client
		server in epoll_wait epfd=4
		client recv 3
	END
	model --clients 50
	calls_are 'client sync server 1, server sync untraced server 1'
	task_has 'untraced server' '.delay_ns == 2000000 and .threads == null and .traced == false'
	task_has server '.disk_ns == 700000 and .event_driven == false'
	json_holds "$model" '.predictions[1] | (.throughput_per_s - 1e6 / 2700 | fabs) < 1 and .bottleneck.name == "server"'
}

@test "clients outside the trace are made from their requests" {
	kernel_trace trace <<-'END'
		thread server 20
		repeat 12
		server in epoll_wait epfd=4
		idle 900
		network server
		server call accept 5 fd=3
		server recv 5
		server work 100
		server send 5
		server call close 0 fd=5
		end
	END
	model
	calls_are 'clients of server sync server 1'
	task_has 'clients of server' '.threads == 1 and .think_ns == 900000'
	warns untraced-clients
}

# The server sleeps with a mutex held; `$1` begins the lines that show the mutex.
locking_server() {
	rounds 'thread server 20\nthread server/2 21 20\nthread server/3 22 20\nthread cron 23 20' <<-END
		client send 3 server
		client in recvfrom fd=3
		server recv 5
		server in futex uaddr=0xa0
		cron work 100
		cron wake server
		server $1 lttng_ust_pthread:pthread_mutex_lock_acq mutex=0xa0 status=0
		server sleep 2000
		server $1 lttng_ust_pthread:pthread_mutex_unlock mutex=0xa0 status=0
		server send 5 client
		server in epoll_wait epfd=4
		client recv 3
	END
}

@test "a lock is a queue where events show it, and else a delay with a warning" {
	locking_server emit | kernel_trace trace
	model --clients 20
	json_holds "$model" '.predictions[1] | (.throughput_per_s - 500 | fabs) < 1 and .bottleneck.name == "lock in server"'

	rm -r trace
	locking_server emit | grep -v pthread | kernel_trace trace
	model
	task_has server '.delay_ns == 100000'
	warns lock-waits
}

@test "a broker is spanned by events with a request id" {
	rounds 'thread broker 20\nthread worker 30\nworker in recvfrom fd=3' <<-'END' | kernel_trace trace
		client emit shop:publish job="order-$i"
		client send 3 broker
		client in recvfrom fd=3
		broker recv 5
		broker work 40
		broker send 6 worker
		broker in epoll_wait epfd=4
		worker recv 3
		worker emit shop:consume job="order-$i"
		worker work 500
		worker emit shop:publish job="order-$i"
		worker send 3 broker
		worker in recvfrom fd=3
		broker recv 6
		broker work 60
		broker send 5 client
		broker in epoll_wait epfd=4
		client recv 3
		client emit shop:consume job="order-$i"
	END
	model --request-id job --send-event '*:publish' --receive-event '*:consume' --broker broker
	calls_are 'client sync worker 1'
	json_holds "$model" '.predictions[0].response_ns == 600000'
	run -1 causalperf model trace --request-id id --send-event '*:publish' --receive-event '*:consume'
	contains "$output" 'has the field "id"'
	run -2 causalperf model trace --request-id job
	run -2 causalperf model trace --request-id job --send-event '*:publish' --receive-event '*:consume' --broker brokr
	contains "$output" 'no program "brokr" for --broker. Did you mean "broker"?'
}

# tcp SOURCE SOURCE_PORT DESTINATION DESTINATION_PORT
tcp() {
	local ip=network_header tcp=network_header.transport_header
	echo "$ip.saddr=[10,0,0,$1] $ip.daddr=[10,0,0,$3] $tcp.source_port=$2 $tcp.dest_port=$4" \
		"$tcp.seq=$1\$i $tcp.ack_seq=$3\$i"
}

@test "two hosts are aligned by their packets, however far apart their clocks are" {
	request=$(tcp 1 40000 2 80) answer=$(tcp 2 80 1 40000)
	rounds '' <<-END | kernel_trace trace/desk -v host=desk
		client in sendto fd=3
		client emit net_dev_queue $request
		client return 64
		client in recvfrom fd=3
		idle 700
		network client $answer
		client recv 3
	END
	for ahead_us in 5000 60000000; do
		rm -rf trace/rack
		kernel_trace trace/rack -v host=rack -v start=$ahead_us <<-END
			thread server 10
			repeat 12
			server in epoll_wait epfd=4
			idle 1200
			network server $request
			server recv 5
			server work 300
			server in sendto fd=5
			server emit net_dev_queue $answer
			server return 64
			server in epoll_wait epfd=4
			idle 200
			end
		END
		model=$(causalperf model trace/desk trace/rack --clients 1 --format json 2>/dev/null)
		calls_are 'client sync server 1'
		json_holds "$model" "(.hosts[1].clock_offset_ns / 1000 | fabs - $ahead_us | fabs) < 1 and
			(.predictions[0].response_ns - 700000 | fabs) < 100 and .hosts[1].matched_packets == 24"
	done
}

@test "what-if questions on threads, cores, demands and think time" {
	one_call | rounds 'thread server 20' | kernel_trace trace
	saturates_at() {
		model --clients 100 "${@:2}"
		json_holds "$model" "(.predictions[1].throughput_per_s / $1 - 1 | fabs) < 0.01"
	}
	saturates_at 3333
	saturates_at 3333 --cores 2
	saturates_at 6667 --cores cpu0=2 --threads server=unlimited
	saturates_at 6667 --demand server=0.5x
	saturates_at 10000 --demand server=100us
	saturates_at 100 --think 1s
	json_holds "$model" '(.unchanged[1].throughput_per_s - 3333 | fabs) < 30'
}

@test "wrong questions and useless traces are refused" {
	one_call | rounds 'thread server 20' | kernel_trace trace
	run -2 causalperf model trace --threads sever=2
	contains "$output" 'the names are client and server'
	for flag in --clients=0 --clients=10001 --clients=two --threads=server --threads=client=2 \
		--cores=0 --demand=server=-1 --demand=server=fast --client=nobody; do
		run -2 causalperf model trace "$flag"
	done
	printf 'thread app 10\napp sleep 10\napp work 10\n' | kernel_trace quiet
	run -1 causalperf model quiet
	contains "$output" 'No program makes 5 requests'
}

@test "a model that does not reproduce its trace says so first" {
	one_call | sed '/server work/a server preempt hog\nhog work 5000' |
		rounds 'thread server 20\nthread hog 30' | kernel_trace trace
	run -0 causalperf model trace --clients 2
	contains "${lines[1]}" 'Do not trust these figures'
	contains "$output" 'Other work kept cpu0 busy'
}

@test "the exports hold the model, and names stay text" {
	needs xmllint
	one_call | sed 's/server/a<b\&c/' | rounds 'thread a<b&c 20' | kernel_trace trace
	run -0 --separate-stderr causalperf model trace --clients 8 --format lqn
	contains "$output" 't t0_client r e0_client -1 p0_cpu0 m 8'
	contains "$output" 'Z e0_client 1.000000 -1'
	contains "$output" 'y e0_client e1_a_b_c 1.000000 -1'
	contains "$output" 's e1_a_b_c 0.300000 -1'
	causalperf model trace --format lqnx --output model.lqnx
	[ "$(xmllint --xpath 'string(//entry[@name=//synch-call/@dest]//@host-demand-mean)' model.lqnx)" = 0.300000 ]
	needs dot
	causalperf model trace --format svg --output model.svg
	contains "$(xmllint --xpath 'string(/)' model.svg)" 'a<b&c'
}

# selecting_server CALL FOR_REQUEST FOR_ANSWER: it waits 5 ms for a store, with these fields.
selecting_server() {
	rm -rf trace
	rounds "thread server 20\nserver in $1 $2" <<-END | kernel_trace trace
		client send 3 server
		client in recvfrom fd=3
		server recv 5
		server work 100
		server send 6
		server in $1 $3
		idle 5000
		network server
		server recv 6
		server send 5 client
		server in $1 $2
		client recv 3
	END
	model --clients 20
}

@test "a select is an event loop by the descriptors in its set, not by the highest of them" {
	local blocks='(.predictions[1].throughput_per_s - 1e6 / 5100 | fabs) < 1'
	selecting_server select 'n=6 readfds=[32]' 'n=7 readfds=[64]'
	json_holds "$model" "$blocks"' and all(.warnings[]; .code != "select-sets-unknown")'
	selecting_server pselect6_time64 'n=6 readfds=[40]' 'n=7 readfds=[104]'
	task_has server .event_driven
	selecting_server pselect6 n=6 n=7
	json_holds "$model" "$blocks"
	warns select-sets-unknown
	selecting_server select n=7 n=7
	task_has server .event_driven
}

@test "sendmmsg and recvmmsg count messages, whatever the other end counts" {
	local calls send sent receive received
	for calls in 'sendmmsg 2 recvmmsg 2' 'sendmmsg 2 recvfrom 128' 'sendto 128 recvmmsg_time64 1'; do
		read -r send sent receive received <<<"$calls"
		rm -rf trace
		one_call | sed "s/client send 3 server/client in $send fd=3\nclient wake server\nclient return $sent/
			s/server recv 5/server call $receive $received fd=5/" | rounds 'thread server 20' | kernel_trace trace
		model
		calls_are 'client sync server 1'
		json_holds "$model" '.traced.requests == 10 and .traced.response_ns == 300000'
	done
}

@test "every name of a futex's wait is one" {
	for call in 'futex_time64 uaddr=0xa0' 'futex_waitv waiters=0xb0'; do
		rm -rf trace
		locking_server emit | grep -v pthread | sed "s/futex uaddr=0xa0/$call/" | kernel_trace trace
		model
		warns lock-waits
	done
}

@test "a trace without process ids is said to hide the pools" {
	one_call | rounds 'thread server 20' | kernel_events >events
	write-ctf whole <events
	grep -v statedump events | write-ctf trace
	model
	warns no-process-ids
	lacks "$(causalperf model whole --clients 1 2>&1)" "form a process"
}

# as_ftrace <EVENTS: a fork names no process, and task_newtask comes before it.
as_ftrace() {
	grep -v statedump | awk '$2 == "sched_process_fork" {
		split($0, word, /[ =]/)
		flags = word[8] == word[10] ? 17 : 4001536
		print $1, "task:task_newtask common_pid=" word[4], "pid=" word[8], "clone_flags=" flags, $NF
		$0 = $1 " " $2 " common_pid=" word[4] " parent_pid=" word[4] " " $4 " child_pid=" word[8] " " $NF
	} 1'
}

@test "ftrace's threads are put in their processes by the flags of their forks" {
	{
		printf '%s\n' 'thread sh 5' 'sh fork client 10' 'sh fork server 20' 'server fork pool/1 21 20' 'server fork pool/2 22 20' \
			'pool/1 in futex uaddr=0x10' 'pool/2 in futex uaddr=0x10' 'server in epoll_wait epfd=4'
		rounds '' <<-'END' | tail -n +2
			client send 3 server
			client in recvfrom fd=3
			server recv 5
			server wake pool/1
			server in epoll_wait epfd=4
			pool/1 work 400
			pool/1 send 5 client
			pool/1 in futex uaddr=0x10
			client recv 3
		END
	} | kernel_events | as_ftrace >events
	write-ctf trace <events
	model
	calls_are 'client sync server 1'
	task_has server '.threads == 2 and .demand_ns == 400000'
	json_holds "$model" 'all(.warnings[]; .code != "no-process-ids")'
	grep -v newtask events | write-ctf blind
	contains "$(causalperf model blind --clients 1 2>&1)" "record task:task_newtask"
}

@test "the exports keep both kinds of call to one task, in an entry each" {
	one_call | sed '1i client send 4 server\nclient in nanosleep\nserver recv 6\nserver work 70\nserver in epoll_wait epfd=4\ntimer client' |
		rounds 'thread server 20' | kernel_trace trace
	run -0 --separate-stderr causalperf model trace --format lqn
	# The pause between them makes each call a round of its own.
	contains "$output" 'y e0_client e1_server 0.500000 -1'
	contains "$output" 'z e0_client e2_server__async_ 0.500000 -1'
	contains "$output" 's e2_server__async_ 0.070000 -1'
	lacks "$output" pragma
}

@test "an export whose calls lead back to a task allows that, and says so" {
	needs xmllint
	rounds 'thread front 20\nthread front/2 21 20\nthread back 30' <<-'END' | kernel_trace trace
		client send 3 front
		client in recvfrom fd=3
		front recv 5
		front send 6 back
		front in recvfrom fd=6
		back recv 5
		back send 7 front/2
		back in recvfrom fd=7
		front/2 recv 8
		front/2 work 100
		front/2 send 8 back
		front/2 in recvfrom fd=8
		back recv 7
		back send 5 front
		back in recvfrom fd=5
		front recv 6
		front send 5 client
		front in recvfrom fd=5
		client recv 3
	END
	run -0 --separate-stderr causalperf model trace --format lqn
	equals "${lines[0]}" '#pragma cycles=yes'
	contains "$stderr" 'Calls lead from front back to it'
	equals "$(causalperf model trace --format lqnx | xmllint --xpath 'string(//solver-params/pragma[@param="cycles"]/@value)' -)" yes
}

@test "random calls among a few threads never break it" {
	for seed in 1 2 3 4 5 6; do
		awk -v seed=$seed 'function pick(count) { return 1 + int(rand() * count) }
		BEGIN {
			srand(seed)
			for (tid = 1; tid <= 5; tid++) print "thread t" tid, tid, pick(3)
			count = split("send F U,send F U,send F,recv F,recv F 999,work 9,work 90,sleep 50,wake U," \
				"in futex uaddr=8,in epoll_wait epfd=4,in recvfrom fd=F,call close 0 fd=F," \
				"call accept F,call connect 0 fd=F,fork U N", verbs, ",")
			for (line = 0; line < 1500; line++) {
				verb = verbs[pick(seed % 2 ? count : 12)]
				sub(/F/, pick(3), verb); sub(/U/, "t" pick(5), verb); sub(/N/, 10 + line, verb)
				print "t" pick(5), verb
			}
		}' | kernel_trace "trace$seed"
		run timeout 60 causalperf model "trace$seed" --clients 2
		((status <= 1))
		if ((status == 0)); then
			contains "$output" "Predicted from"
		else
			contains "$output" "causalperf: "
		fi
	done
}

@test "nginx, PHP and Redis: from one client, the measured loads are predicted" {
	unpack_web
	model=$(causalperf model "$web" --clients 1,2,4,8 --format json 2>/dev/null)
	json_holds "$model" '[.tasks[] | [.name, .threads, .event_driven]] == [["load.php", 1, false],
		["nginx", 1, true], ["php-fpm8.2", 3, false], ["redis-server", 1, false]]'
	json_holds "$model" '[.calls[] | (.mean * 10 | round)] == [10, 8, 30]'
	one_worker=$(causalperf model "$web" --clients 8 --threads php-fpm8.2=1 --format json 2>/dev/null)

	while IFS=, read -r workers clients _ throughput response; do
		json_holds "$([ "$workers" = 1 ] && echo "$one_worker" || echo "$model")" \
			".predictions[] | select(.clients == $clients) |
			(.throughput_per_s / $throughput - 1 | fabs) < 0.1 and (.response_ns / $response - 1 | fabs) < 0.2"
	done < <(tail -n +2 "$BATS_TEST_DIRNAME/../../traces/web/measured.csv")
}

@test "the sink gives what the command gives, with any number of threads" {
	one_call | rounds 'thread server 20' | kernel_trace trace
	babeltrace2 trace -c sink.causalperf.model -p 'format=json,clients=[2,3],jobs=1' >sink.json
	causalperf model trace --format json --clients 2,3 --jobs 3 >command.json
	same_files sink.json command.json
}
