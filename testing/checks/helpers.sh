# shellcheck shell=bash
# What a check can use. It also has RDMA_ADDRESS, the adapter's IP address, and WORK, an empty directory whose
# *.log files are shown if it fails.

fail() {
  echo "$*" >&2
  exit 1
}

# An emulated processor has better things to do than to verify classes and run the optimising compiler.
quick_start=(-XX:+UseSerialGC -XX:-UsePerfData -XX:TieredStopAtLevel=1
  -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote)
[ -n "${RDMA_VM:-}" ] || quick_start=()

# class_path [DIRECTORY...]: those, every library module, the simulated mpxy daemon and the examples.
class_path() {
  local entries=("$@" "$PWD"/{modules/{base,linux,*.*,rpc,conformance},testing/mpxy.sim,examples}/"$CHECKS_TARGET"/weft-*.jar)
  (IFS=: && echo "${CHECKS_CLASSPATH:-${entries[*]}}:$PWD/testing/checks/$CHECKS_TARGET/classes")
}

# jvm [OPTION...] CLASS [ARG...]: runs a program on that class path.
jvm() {
  java "${quick_start[@]}" --enable-native-access=ALL-UNNAMED -cp "$(class_path)" "$@"
}

# compile_programs: puts those of testing/checks/src/programs on that class path. For prepare().
compile_programs() {
  javac -cp "$(class_path)" -d "testing/checks/$CHECKS_TARGET/classes" testing/checks/src/programs/java/weft/checks/*.java
}

# conformance ARG...: runs a conformance suite on verbs. A device or provider that is named here and missing fails it.
conformance() {
  java "${quick_start[@]}" --enable-native-access=ALL-UNNAMED \
    -cp "$(class_path "$PWD/modules/conformance/$CHECKS_TARGET/test-classes"):$PWD/testing/checks/$CHECKS_TARGET/lib/*" \
    -Dweft.conformance.device=verbs -Dweft.conformance.address="$RDMA_ADDRESS" \
    -Dweft.conformance.provider=rsocket,scm,o2ib,mpxy -Dweft.conformance.own_kind="${OWN_KIND:-}" \
    -Dweft.conformance.patience=45 -Dweft.conformance.effort="${EFFORT:-25}" weft.conformance.Main "$@"
}

# junit MODULE[,MODULE...] CLASS...: runs modules' test classes. A class that ends up running no test fails the check.
junit() {
  local path module directories=()
  for module in ${1//,/ }; do directories+=("$PWD/modules/$module/$CHECKS_TARGET/test-classes"); done
  path=$(class_path "${directories[@]}"):$PWD/testing/checks/$CHECKS_TARGET/lib/\*
  (cd "modules/${1%%,*}" && java "${quick_start[@]}" --enable-native-access=ALL-UNNAMED -cp "$path" weft.checks.RunTests "${@:2}")
}

# resident CLASS [ARG...]: as `jvm`, but in a JVM that stays for the next call. Not for the background.
resident() {
  local status
  if [ -z "${RESIDENT_PID:-}" ]; then
    coproc RESIDENT { jvm weft.checks.Resident 2>"$WORK/resident.log"; }
  fi
  IFS=$'\t' eval 'echo "$*"' >&"${RESIDENT[1]}"
  read -r status <&"${RESIDENT[0]}"
  [ "$status" = 0 ] || fail "failed: $*"
}

# Ends that JVM, which holds every adapter open.
end_resident() {
  local pid=${RESIDENT_PID:-} input=${RESIDENT[1]:-}
  [ -z "$pid" ] || { exec {input}>&- && wait "$pid"; }
}

# weft ARG...: the command, from the built image. "${weft[@]}" is the same, for other programs to start.
weft=(modules/image/target/weft/bin/java "${quick_start[@]}" --module weft.cli/weft.cli.WeftCommand)
if [ -n "${CHECKS_CLASSPATH:-}" ]; then
  weft=(java "${quick_start[@]}" --enable-native-access=ALL-UNNAMED -cp "$CHECKS_CLASSPATH" weft.cli.WeftCommand)
fi
weft() {
  "${weft[@]}" "$@"
}

# start NAME COMMAND...: runs it in the background, with its output in NAME.log. `finish NAME` waits for success.
declare -A started
start() {
  "${@:2}" >"$WORK/$1.log" 2>&1 &
  started[$1]=$!
}

finish() {
  wait "${started[$1]}" || fail "$1 exited with status $?"
}

# finish_failed NAME PATTERN: waits for status 1, with that line of output and no stack trace.
finish_failed() {
  local status=0
  wait "${started[$1]}" || status=$?
  [ $status = 1 ] || fail "$1 exited with status $status, not 1"
  expect "$@"
  ! logged "$1" '^\s+at ' || fail "$1 printed a stack trace"
  grep -E -- "$2" "$WORK/$1.log"
}

# await COMMAND...: tries it until it succeeds. The check's time limit is the deadline.
await() {
  local tries=0
  until "$@"; do sleep $((++tries > 3 ? 1 : 0)).2; done # Each try costs the guest two processes.
}

# listening PORT: whether something listens there through the RDMA connection manager.
listening() {
  [[ $(rdma resource show cm_id state LISTEN) == *":$1 "* ]]
}

# when_listening PORT COMMAND...: runs it once something listens there.
when_listening() {
  await listening "$1"
  "${@:2}"
}

# logged NAME PATTERN: whether NAME.log has a line that matches.
logged() {
  grep -qsE -- "$2" "$WORK/$1.log"
}

expect() {
  logged "$@" || fail "$1.log has no line that matches: $2"
}

# add_adapter N ADDRESS [siw]: makes rxeN, or the iWARP adapter siwN, on a link roceN of its own. Only in the guest.
add_adapter() {
  [ -n "${RDMA_VM:-}" ] || fail "adapters are added only in the guest"
  ip link add "roce$1" type dummy
  ip address add "$2/24" dev "roce$1"
  ip link set "roce$1" up
  rdma link add "${3:-rxe}$1" type "${3:-rxe}" netdev "roce$1"
}

# remove_adapter N [siw]: an iWARP adapter left behind would take the TCP ports of later checks' listeners.
remove_adapter() {
  timeout 20 rdma link delete "${2:-rxe}$1" && ip link delete "roce$1"
}
