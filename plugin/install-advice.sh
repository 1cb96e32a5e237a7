#!/bin/sh
# install-advice.sh PLUGIN_FOLDER BABELTRACE_LIBDIR: says whether Babeltrace looks in that folder.
set -eu

resolve() {
	readlink -m -- "$1"
}

folder=$(resolve "$1")
system_folder=$2/babeltrace2/plugins
searched=$system_folder:${HOME:-}/.local/lib/babeltrace2/plugins:${BABELTRACE_PLUGIN_PATH:-}

IFS=:
for candidate in $searched; do
	if [ -n "$candidate" ] && [ "$(resolve "$candidate")" = "$folder" ]; then
		echo "Babeltrace will find the plugin in $1."
		echo "Try: babeltrace2 help sink.causalperf.rank"
		exit 0
	fi
done

cat <<END

The command causalperf works as it is, but babeltrace2 will NOT find the plugin in
$1. Do one of these:

  export BABELTRACE_PLUGIN_PATH='$1'
  sudo ln -s '$1/babeltrace-plugin-causalperf.so' '$system_folder/'
  ./configure --prefix="\$HOME/.local" && make clean install

END
