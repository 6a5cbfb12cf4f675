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

# class_path [DIRECTORY...]: those, every library module and the examples.
class_path() {
  local entries=("$@" "$PWD"/modules/{linux,*.*,conformance}/target/classes "$PWD"/examples/target/classes)
  (IFS=: && echo "${CHECKS_CLASSPATH:-${entries[*]}}")
}

# jvm [OPTION...] CLASS [ARG...]: runs a program on that class path.
jvm() {
  java "${quick_start[@]}" --enable-native-access=ALL-UNNAMED -cp "$(class_path)" "$@"
}

# junit MODULE CLASS...: runs a module's test classes. A class that ends up running no test fails the check.
junit() {
  local path
  path=$(class_path "$PWD/modules/$1/target/test-classes"):$PWD/checks/target/classes:$PWD/checks/target/lib/\*
  (cd "modules/$1" && java "${quick_start[@]}" --enable-native-access=ALL-UNNAMED -cp "$path" weft.checks.RunTests "${@:2}")
}

# weft ARG...: the command, from the built image.
weft() {
  modules/image/target/weft/bin/weft "$@"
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

# await COMMAND...: tries it until it succeeds. The check's time limit is the deadline.
await() {
  until "$@"; do sleep 0.2; done
}

# listening PORT: whether something listens there through the RDMA connection manager.
listening() {
  [[ $(rdma resource show cm_id state LISTEN) == *":$1 "* ]]
}

# logged NAME PATTERN: whether NAME.log has a line that matches.
logged() {
  grep -qsE -- "$2" "$WORK/$1.log"
}

expect() {
  logged "$@" || fail "$1.log has no line that matches: $2"
}
