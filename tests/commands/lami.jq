# True for results that Trace Compass accepts, given the analysis's $metadata.

def is_whole: type == "number" and . == floor;

def is_estimate(is_figure):
	(.value | is_figure) and has("low") == has("high") and
	((has("low") | not) or (all(.low, .high; is_figure) and .low <= .value and .value <= .high));

def is_cell($class):
	. == null or (.class == $class and
		if $class == "string" then .value | type == "string"
		elif $class == "number" or $class == "ratio" then is_estimate(type == "number")
		elif $class == "duration" or $class == "timestamp" then is_estimate(is_whole)
		elif $class == "time-range" then
			all(.begin, .end; . != null and is_cell("timestamp")) and .begin.value <= .end.value
		elif $class == "process" then (.name | type == "string") and (.tid // 0 | is_whole)
		else false end);

def table_class:
	$metadata["table-classes"] as $declared | .class |
	if type == "string" then $declared[.]
	elif has("inherit") then $declared[.inherit] + {title}
	else . end;

def is_table:
	table_class as $class | ($class["column-descriptions"] | map(.class)) as $columns |
	($class.title | type == "string") and
	(.["time-range"] | . != null and is_cell("time-range")) and
	all(.data[]; . as $row | length == ($columns | length) and
		all(range(length); . as $column | $row[$column] | is_cell($columns[$column])));

.results | length > 0 and all(is_table)
