# Writes `rows` rows of a random linear model over `columns` columns, with two edges a column,
# weights of 0.5 to 2 of either sign, and standard normal noise. Names do not follow the causes.

function normal() {
	return sqrt(-2 * log(1 - rand())) * cos(6.283185307 * rand())
}

BEGIN {
	srand(columns)
	for (effect = 0; effect < columns; effect++) {
		printf "%sx%06d_%d", (effect ? "," : ""), 1e6 * rand(), effect
		for (cause = 0; cause < effect; cause++) {
			if (rand() < 4 / (columns - 1)) {
				edge = edge_count[effect]++
				causes[effect, edge] = cause
				weights[effect, edge] = (rand() < 0.5 ? -1 : 1) * (0.5 + 1.5 * rand())
			}
		}
	}
	print ""
	for (row = 0; row < rows; row++) {
		for (effect = 0; effect < columns; effect++) {
			value[effect] = normal()
			for (edge = 0; edge < edge_count[effect]; edge++) {
				value[effect] += weights[effect, edge] * value[causes[effect, edge]]
			}
			printf "%s%.5g", (effect ? "," : ""), value[effect]
		}
		print ""
	}
}
