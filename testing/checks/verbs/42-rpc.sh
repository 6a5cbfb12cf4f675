# The block store between two processes: by remote access to its mapped file on scm, and by messages on rsocket.
# Seconds: 600

check() {
  local provider address port=7800
  for provider in scm rsocket; do
    address=$provider+verbs://$RDMA_ADDRESS:$((++port))
    # An adapter cannot write to the pages of a file on a disk.
    start "$provider" jvm weft.examples.BlockClient "$address" "/dev/shm/weft-blocks-$$-$provider"
    await logged "$provider" 'serving on|Exception'
    rm -f "/dev/shm/weft-blocks-$$-$provider"
    jvm weft.examples.BlockClient "$address" >"$WORK/client-$provider.log" 2>&1
    expect "client-$provider" 'came back, in 40 calls'
  done
}
