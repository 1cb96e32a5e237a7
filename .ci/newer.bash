# Runs programs of a newer Debian from a private folder. It installs nothing and needs no root.
# Set `work` to that folder first.
# shellcheck disable=SC2154

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

libraries=$work/root/usr/lib/$(gcc -print-multiarch)

find_mirror() {
	# shellcheck disable=SC2016  # These are apt's variables.
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# With its own lists and an empty record of what is installed, apt fetches every dependency.
private_apt() {
	apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State="$work/state" -o Dir::State::status="$work/status" \
		-o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1 \
		-o Acquire::Languages=none "$@"
}

# unpack SUITE HEADERS PACKAGE...: once, from the mirror that apt is set to use. The package of
# headers comes without its dependencies.
unpack() {
	local mirror package
	[[ ! -e $work/unpacked ]] || return 0
	mirror=$(find_mirror)
	if [[ -z $mirror ]]; then
		echo "apt knows no Debian mirror. Run apt-get update." >&2
		exit 1
	fi
	rm -rf "$work"
	mkdir -p "$work"/{state/lists/partial,cache/archives/partial,root,bin}
	touch "$work/status"
	echo "deb [signed-by=$KEYRING] $mirror $1 main" >"$work/sources.list"
	private_apt update --error-on=any
	private_apt install --yes --download-only --no-install-recommends "${@:3}"
	(cd "$work/cache/archives" && private_apt download "$2")
	for package in "$work"/cache/archives/*.deb; do
		dpkg-deb --extract "$package" "$work/root"
	done
	rm -rf "$work"/{state,cache}
	touch "$work/unpacked"
}

loader() {
	local loaders=("$libraries"/ld-linux*.so.*)
	echo "${loaders[0]}"
}

# wrap NAME PROGRAM [ARGUMENT...]: a command in $work/bin that runs it on the unpacked libraries.
wrap() {
	{
		echo '#!/bin/bash'
		printf 'export LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS=1\n'
		printf "export BABELTRACE_PLUGIN_PATH=%q:\$BABELTRACE_PLUGIN_PATH\n" \
			"$libraries/babeltrace2/plugins"
		printf '%q ' exec "$(loader)" --library-path "$libraries" "${@:2}"
		echo '"$@"'
	} >"$work/bin/$1"
	chmod +x "$work/bin/$1"
}
