# shellcheck shell=bash
# DAPL's own dtest, over libdaploscm, against a Weft peer, in both roles.
# Needs: dapl2-utils libdapl2
# Seconds: 240

# dtest exits with 0 whatever happened, so only its words count.
passed() {
  expect "$1" 'DAPL Test Complete. PASSED'
  ! logged "$1" 'FAILED' || fail "$1 reported a failure"
}

tcp_listening() {
  [ -n "$(ss --no-header --listening --tcp --numeric "sport = :$1")" ]
}

when_announced() {
  await logged resident '^listening on'
  "$@"
}

check() {
  local interface adapter
  interface=$(ip -oneline address show to "$RDMA_ADDRESS" | awk '{print $2; exit}')
  adapter=$(rdma link show | awk -v name="$interface" '$NF == name {sub("/", " ", $2); print $2; exit}')
  echo "scm0 u2.0 nonthreadsafe default libdaploscm.so.2 dapl.2.0 \"$adapter\" \"\"" >"$WORK/dat.conf"
  export DAT_OVERRIDE=$WORK/dat.conf DAPL_SCM_NETDEV=$interface
  # Its default buffers, 4 MiB each, do not work on Soft-RoCE.
  local dtest=(dtest -v -P scm0 -b 4096 -B 100)

  start stock-server "${dtest[@]}"
  await tcp_listening 15828
  resident weft.examples.dapl.Dtest connect "$RDMA_ADDRESS"
  finish stock-server
  passed stock-server
  expect stock-server 'contains: client RDMA write data'

  start stock-client when_announced "${dtest[@]}" -h "$RDMA_ADDRESS"
  resident weft.examples.dapl.Dtest listen "$RDMA_ADDRESS" scm0
  finish stock-client
  passed stock-client
  expect stock-client 'contains: server RDMA write data'
}
