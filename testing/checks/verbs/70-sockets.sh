# The JDK's HTTP server and clients, unchanged, under `weft run` on verbs.
# Seconds: 180

prepare() {
  javac -d "$WORK/classes" testing/dropin/src/main/java/weft/dropin/programs/{JdkHttp,Programs}.java
}

http() {
  # shellcheck disable=SC2154 # quick_start comes from the helpers.
  weft run --device verbs --require --verbose -- java "${quick_start[@]}" -Dweft.sockets.connect_timeout=60s \
    -Dhost="$RDMA_ADDRESS" -cp "$WORK/classes" weft.dropin.programs.JdkHttp "$@"
}

# The server exits when its input ends.
server() {
  await logged client '^ok$' | http
}

check() {
  start server server
  await logged server '^port '
  start client http "$(sed -n 's/^port //p' "$WORK/server.log")"
  finish client
  finish server
  expect client 'on verbs: sent 2[0-9]{6} bytes, received 2[0-9]{6}'
  expect server 'on verbs: sent 2[0-9]{6} bytes, received 2[0-9]{6}'
}
