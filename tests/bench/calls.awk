# A table of `windows` rows with the calls of `functions` functions. Each is called in step with one
# of 40 kinds of work, and the time follows the first five kinds.
BEGIN {
	srand(1)
	for (name = 0; name < functions; name++) {
		printf "calls.module%d_function%d_impl,", name % 50, name
		scale[name] = exp(6 * rand())
	}
	print "window,metric.time"
	for (window = 0; window < windows; window++) {
		time = 100
		for (kind = 0; kind < 40; kind++) {
			work[kind] = 1 + 4 * rand()
			time += kind < 5 ? 20 * work[kind] : 0
		}
		for (name = 0; name < functions; name++)
			printf "%d,", scale[name] * (work[name % 40] + rand() * (name % 7) / 3)
		print window "," time * (1 + rand() / 20)
	}
}
