# The Debian packages that each step needs, and how to get those that are missing.
# shellcheck disable=SC2034

build_packages=(
	gcc make libc6-dev autoconf automake libtool pkg-config
	babeltrace2 libbabeltrace2-dev liblttng-ust-dev liblttng-ctl-dev lttng-tools
	libglib2.0-dev libjansson-dev libcsv-dev libopenblas-dev liblapacke-dev libgsl-dev
	liblbfgsb-dev libtraceevent-dev libtracecmd-dev libtracefs-dev libzstd-dev libdw-dev
	libyajl-dev
)
test_packages=(
	g++ linux-perf trace-cmd bats jq graphviz binutils util-linux procps sqlite3 xz-utils time libxml2-utils iproute2
	bash-completion parallel mandoc chromium fonts-dejavu-core poppler-utils bsdutils cmark-gfm postgresql
)

is_installed() {
	[[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]] ||
		dpkg-query --show --showformat='${db:Status-Status} ${Provides},\n' 2>/dev/null |
		grep -E "^installed (.*, )?$1[ ,]" >/dev/null
}

# install_missing PACKAGE...
install_missing() {
	local package missing=() as_root=() status=0
	local no_cluster=/etc/postgresql-common/createcluster.d/causalperf-tests.conf

	if ! type -P apt-get dpkg-query >/dev/null; then
		echo "This is not Debian. Make sure that you have the equivalents of: $*" >&2
		return
	fi
	for package; do
		is_installed "$package" || missing+=("$package")
	done
	if ((${#missing[@]} == 0)); then
		return
	fi
	if ((EUID != 0)); then
		as_root=(sudo)
		if ! type -P sudo >/dev/null; then
			echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
			return 1
		fi
	fi
	echo "Installing ${missing[*]} ..." >&2
	"${as_root[@]}" apt-get update -qq
	# The tests start their own PostgreSQL. Without a cluster, the system's service runs nothing.
	if [[ " ${missing[*]} " == *" postgresql "* ]]; then
		"${as_root[@]}" mkdir -p "${no_cluster%/*}"
		echo 'create_main_cluster = false' | "${as_root[@]}" tee "$no_cluster" >/dev/null
	fi
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq \
		--no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null || status=$?
	[[ ! -e $no_cluster ]] || "${as_root[@]}" rm "$no_cluster"
	return "$status"
}
