# Lustre's own LNet, with its default settings, and a Weft node ping each other; each side connects once.
# CHECKS_LUSTRE names a folder with libcfs.ko, lnet.ko, ko2iblnd.ko and lnetctl, built for the guest's kernel.
# Guest only

check() {
  local file
  [ -n "${CHECKS_LUSTRE:-}" ] || skip "CHECKS_LUSTRE names no folder of Lustre's modules; see docs/o2ib.md"
  for file in libcfs.ko lnet.ko ko2iblnd.ko lnetctl; do
    [ -f "$CHECKS_LUSTRE/$file" ] || fail "$CHECKS_LUSTRE has no $file"
  done
  LNETCTL=$(readlink -f "$CHECKS_LUSTRE/lnetctl")
  export LNETCTL CALLER_ADDRESS=10.77.0.42 CALLEE_ADDRESS=10.77.0.43

  trap 'dmesg >"$WORK/kernel.log"' EXIT
  dmesg --clear
  modprobe sunrpc
  for file in libcfs lnet ko2iblnd; do insmod "$CHECKS_LUSTRE/$file.ko"; done
  "$LNETCTL" lnet configure
  "$LNETCTL" net add --net o2ib --if roce0
  ip address add $CALLER_ADDRESS/24 dev roce0
  ip address add $CALLEE_ADDRESS/24 dev roce0

  junit provider.o2ib weft.provider.o2ib.node.LustreTest
  ! dmesg | grep LNetError || fail "Lustre logged an error"

  "$LNETCTL" lnet unconfigure
  ip address del $CALLER_ADDRESS/24 dev roce0
  ip address del $CALLEE_ADDRESS/24 dev roce0
}
