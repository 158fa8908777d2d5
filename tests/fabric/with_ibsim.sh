#!/usr/bin/env bash
# with_ibsim.sh FOLDER FAULTLINE: simulates FOLDER/net.topo, applies FOLDER/faults, and leaves in FOLDER what the real
# tools and `faultline fabric --discover` say of it. The simulator listens on abstract Unix sockets only.
set -euo pipefail
cd "$1"
export IBSIM_SOCKNAME=faultline$$ OSM_CACHE_DIR=$PWD OSM_TMP_DIR=$PWD PATH=$PATH:/usr/sbin

mkfifo control
exec 3<>control
ibsim -s net.topo <control >ibsim.log 2>&1 &
simulator=$!
trap 'kill "$simulator"; wait "$simulator" || true' EXIT

# Waits, for a minute at most, until the command succeeds.
await() {
  for _ in $(seq 600); do
    if "$@"; then return; fi
    sleep 0.1
  done
  return 1
}
sees_errors() {
  ibsim-run ibqueryerrors --skip-sl >ibqueryerrors.txt || true
  grep -q SymbolErrorCounter ibqueryerrors.txt
}

await grep -q 'simulator ready' ibsim.log
# Without the simulator's library, opensm would manage this machine's real fabric.
[[ $(ibsim-run ibstat --list_of_cas) == ibsim0 ]]
timeout 120 ibsim-run opensm -o -f "$PWD/opensm.log" --dump_files_dir "$PWD" >/dev/null
cat faults >&3
await sees_errors

ibsim-run ibnetdiscover >ibnetdiscover.txt
ibsim-run ibnetdiscover -p >ports.txt
ibsim-run iblinkinfo >iblinkinfo.txt
ibsim-run iblinkinfo -l >iblinkinfo-l.txt

# Only the tools load the simulator's library, since a sanitised or static faultline could not.
mkdir tools
for tool in ibnetdiscover ibqueryerrors; do
  printf '#!/bin/sh\nexec ibsim-run %s "$@"\n' "$(command -v "$tool")" >"tools/$tool"
  chmod +x "tools/$tool"
done
PATH=$PWD/tools:$PATH "$2" fabric --discover --format json --lang en >discovered.json
sees_errors # they were not reset
