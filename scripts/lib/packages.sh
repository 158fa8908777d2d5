# shellcheck shell=bash
# need_packages GROUP...: gets the Debian packages of those groups that the machine lacks, and starts no service.
#
# scripts/packages/GROUP.txt is installed. Debian enables and starts a service as it installs it, and on a cluster's node
# opensm would then be a second subnet manager. So what brings one, itself or through what it depends on, belongs in
# GROUP.unpacked.txt: that is only unpacked into build/tools/root, and the programs that it names get into build/tools/bin.

PACKAGE_LISTS=scripts/packages
TOOLS=$PWD/build/tools
SERVICE_FILE='/(systemd/system|init\.d|cron\.[a-z]+|dbus-1/system-services)/.'

listed() { [[ ! -e $PACKAGE_LISTS/$1.txt ]] || sed -e 's/ *#.*//' -e '/^$/d' "$PACKAGE_LISTS/$1.txt"; }

is_installed() { [[ $(dpkg-query -W -f '${Status}' "$1" 2>/dev/null) == *"ok installed"* ]]; }

# apt keeps its lists and downloads in the build folder, so that only installing needs root.
APT_OPTIONS=(-qq -o "Dir::State::Lists=$TOOLS/apt/lists" -o "Dir::Cache=$TOOLS/apt" -o Dir::Cache::pkgcache=packages.bin
  -o "APT::Sandbox::User=$(id -un)" -o APT::Install-Recommends=false -o Debug::NoLocking=true)

update_package_index() {
  mkdir -p "$TOOLS"/apt/{lists,archives}/partial
  apt-get "${APT_OPTIONS[@]}" update
}

# download PACKAGE...: leaves in $TOOLS/apt/archives just what installing them would add or upgrade.
download() {
  rm -f "$TOOLS"/apt/archives/*.deb
  apt-get "${APT_OPTIONS[@]}" install --yes --download-only "$@" >/dev/null
}

# has_no_service PACKAGE PRIORITY, given its files. The base system's own, such as procps, run on every node already.
has_no_service() {
  local files
  files=$(grep -oE "[^ ]*${SERVICE_FILE}[^ ]*") || return 0
  [[ $2 != required && $2 != important ]] || return 0
  echo "error: the package $1 brings a service: ${files%%$'\n'*}" >&2
  return 1
}

install_packages() {
  local deb refused=0 packages=("$@") as_root=(env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "Installing $*" >&2
  update_package_index
  # Ubuntu before 23.04 has Hyperscan, which Vectorscan was forked from, and the same interface.
  if ! apt-cache "${APT_OPTIONS[@]}" show libvectorscan-dev >/dev/null 2>&1; then
    packages=("${packages[@]/libvectorscan-dev/libhyperscan-dev}")
  fi
  download "${packages[@]}"
  while read -r deb; do
    dpkg-deb --contents "$deb" | has_no_service "$(dpkg-deb --field "$deb" Package)" "$(dpkg-deb --field "$deb" Priority)" ||
      refused=1
  done < <(find "$TOOLS/apt/archives" -name '*.deb')
  if ((refused)); then
    echo "  Nothing was installed. If this machine may start or restart that, run: apt-get install ${packages[*]}" >&2
    return 1
  fi
  "${as_root[@]}" apt-get "${APT_OPTIONS[@]}" -o Debug::NoLocking=false install --yes --no-remove "${packages[@]}" >/dev/null
  rm -f "$TOOLS"/apt/archives/*.deb
}

# unpack_packages 'PACKAGE [PROGRAM...]'...
unpack_packages() {
  local line package programs program libraries=$TOOLS/root/usr/lib/$HOSTTYPE-linux-gnu
  echo "Unpacking ${*%% *} into $TOOLS" >&2
  update_package_index
  download "${@%% *}"
  mkdir -p "$TOOLS"/{bin,root/usr/{bin,sbin,lib},unpacked}
  # Old packages have files in /lib and /sbin, which on the machine lead into /usr. fish looks for etc/ beside share/.
  ln -sf usr/{bin,sbin,lib} "$TOOLS/root"
  ln -sfn ../etc "$TOOLS/root/usr/etc"
  # shellcheck disable=SC2016  # for that shell to expand
  find "$TOOLS/apt/archives" -name '*.deb' -print0 |
    xargs -0rn1 bash -o pipefail -c 'dpkg-deb --fsys-tarfile "$1" | tar -xC "$0" --keep-directory-symlink' "$TOOLS/root"
  rm -f "$TOOLS"/apt/archives/*.deb
  find "$TOOLS/root" -type f -perm /6000 -exec chmod ug-s {} +
  for line in "$@"; do
    read -r package programs <<<"$line"
    for program in $programs; do
      [[ -x $TOOLS/root$program ]] || continue # Ubuntu's chromium is only a pointer to a snap
      printf '#!/bin/bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries:$libraries/pulseaudio" "$TOOLS/root$program" \
        >"$TOOLS/bin/${program##*/}"
      chmod +x "$TOOLS/bin/${program##*/}"
    done
    touch "$TOOLS/unpacked/$package"
  done
}

need_packages() {
  local group line wanted=() to_install=() to_unpack=()
  for group in "$@"; do
    while read -r line; do
      wanted+=("$line")
      is_installed "$line" || to_install+=("$line")
    done < <(listed "$group")
    while read -r line; do
      wanted+=("${line%% *}")
      is_installed "${line%% *}" || [[ -e $TOOLS/unpacked/${line%% *} ]] || to_unpack+=("$line")
    done < <(listed "$group.unpacked")
  done
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. If the build fails, get what matches:" >&2
    echo "  ${wanted[*]}" >&2
    return 0
  fi
  ((${#to_install[@]} == 0)) || install_packages "${to_install[@]}"
  ((${#to_unpack[@]} == 0)) || unpack_packages "${to_unpack[@]}"
}

# lists_bring_no_service GROUP...: checks all that those groups would install on a bare machine. What this one has
# already is never downloaded, so install_packages alone would let a list pass here and refuse it there.
lists_bring_no_service() {
  local group package closure status=0
  update_package_index
  closure=$(for group in "$@"; do listed "$group"; done |
    xargs apt-get "${APT_OPTIONS[@]}" -o Dir::State::status=/dev/null -o Dir::Cache::pkgcache= --simulate install)
  # shellcheck disable=SC2016  # for dpkg to expand
  while read -r package priority; do
    dpkg-query --listfiles "$package" 2>/dev/null | has_no_service "$package" "$priority" || status=1
  done < <(awk '/^Inst / { print $2 }' <<<"$closure" |
    xargs dpkg-query --show --showformat '${db:Status-Status} ${binary:Package} ${Priority}\n' 2>/dev/null |
    sed -n 's/^installed //p')
  return "$status"
}
