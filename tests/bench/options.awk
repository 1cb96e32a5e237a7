# A table of `windows` rows under `options` random options of `values` values each, all of them
# names. The time follows the first `effective` options: each takes `step` of it off at the
# even values. With `confounded`, a size sways both the time and the first option.
BEGIN {
	srand(1)
	step = 0.2
	for (option = 0; option < options; option++)
		printf "option.o%d,", option
	print (confounded ? "fixed.size," : "") "window,metric.time"
	for (window = 0; window < windows; window++) {
		size = confounded ? 1 + rand() : 1
		time = 100 * size
		row = ""
		for (option = 0; option < options; option++) {
			value = int(rand() * values)
			if (confounded && option == 0 && rand() < size / 4)
				value = 0
			if (option < effective && value % 2 == 0)
				time *= 1 - step
			row = row "v" value ","
		}
		print row (confounded ? size "," : "") window "," time * (0.9 + 0.2 * rand())
	}
}
