# Sourced by the scripts that run other projects' programs, which have fixed ports and addresses of their own.

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$(readlink -f "$here/../..")
weft=${WEFT_COMMAND:-$root/weft}
PATH=${JAVA_HOME:+$JAVA_HOME/bin:}$PATH:/usr/sbin:/sbin

fail() {
  echo "$(basename "$0"): $1" >&2
  exit 1
}

# class_path NAME prints the jars of libraries/NAME.xml, and first fetches them if need be.
class_path() {
  local pom=$here/libraries/$1.xml list=$here/target/$1.classpath
  [ "$list" -nt "$pom" ] || {
    rm -f "$list"
    mvn --batch-mode --quiet --file "$pom" org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath \
      -Dmdep.outputFile="$list" </dev/null >&2
  }
  cat "$list"
}

# isolate FUNCTION ARGUMENT... calls a function of this script where the only network is loopback. As process 1 of its
# namespace, that call takes all that it started with it. It runs in an empty folder, which is then removed.
isolate() {
  local folder status=0
  folder=$(mktemp -d)
  unshare --user --map-root-user --net --uts --mount --pid --fork --kill-child --mount-proc bash -euo pipefail -c "
    $(declare -p here root weft PATH; declare -f)
    ip link set lo up
    hostname localhost
    # JVMs keep a file here for each process id, and those of the namespace would clash with the host's.
    [ ! -d /tmp/hsperfdata_root ] || mount -t tmpfs none /tmp/hsperfdata_root
    cd ${folder@Q}
    \"\$@\"" "$0" "$@" </dev/null || status=$?
  rm -rf "$folder"
  return $status
}
