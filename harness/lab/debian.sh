# shellcheck shell=sh
# For kernel.sh and qemu.sh, which fetch Debian's packages and unpack them in a cache.
# Nothing is installed on the host.
cache=${TIERBENCH_CACHE:-${XDG_CACHE_HOME:-${HOME:-/var/tmp}/.cache}/tierbench}
export LC_ALL=C

# open_entry FOLDER NAME: sets $entry. An entry appears by a rename, so one that exists is whole.
open_entry() {
	entry=$cache/$1/$2
	mkdir -p "$cache/$1" 2>/dev/null ||
		fail 3 "cannot create $cache/$1; set TIERBENCH_CACHE to a folder that you can write"
}

# Sets $draft, whose folder "root" is to become the entry.
start_draft() {
	draft=$(mktemp -d "$entry.XXXXXX") ||
		fail 3 "cannot write in ${entry%/*}; set TIERBENCH_CACHE to a folder that you can write"
	trap 'rm -rf "$draft"' EXIT
	chmod 755 "$draft"
	mkdir "$draft/root"
}

# Another run may have got there first, which is as good.
finish_draft() {
	mv -T "$draft/root" "$entry" 2>/dev/null || [ -d "$entry" ]
}

# use_suite SUITE: from here on, apt sees only that suite of the Debian mirror that the host uses.
# Its lists are kept in the draft, so this needs no root and leaves the host's lists alone.
use_suite() {
	# shellcheck disable=SC2016 # the fields are apt's
	mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' 2>/dev/null |
		awk '$1 ~ /^(bookworm|trixie|forky|oldstable|stable|testing|unstable|sid)$/ && $2 ~ /debian/ { print $2; exit }')
	[ -n "$mirror" ] || return
	mkdir -p "$draft/apt/lists/partial"
	echo "deb [arch=amd64] $mirror $1 main" >"$draft/apt/sources.list"
	own_apt=$draft/apt
	ask_apt apt-get -qq update >/dev/null
}

# ask_apt PROGRAM ARGUMENT...
ask_apt() {
	[ -z "${own_apt-}" ] ||
		set -- "$@" -o "Dir::Etc::SourceList=$own_apt/sources.list" -o Dir::Etc::SourceParts=/dev/null \
			-o "Dir::State::Lists=$own_apt/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$own_apt"
	"$@" 2>/dev/null
}

# unpack_packages NAME...: downloads them, and unpacks them in the draft.
unpack_packages() {
	(cd "$draft" && ask_apt apt-get -qq download "$@") >/dev/null || return
	for package in "$draft"/*.deb; do
		dpkg-deb -x "$package" "$draft/root" || return
	done
}
