# Posting and polling beside the same calls from C. It prints the times and judges none; CHECKS_ROUNDS=3 steadies them.
# By name only
# Needs: gcc libc6-dev libibverbs-dev librdmacm-dev

prepare() {
  cc -O2 -Wall -Werror -o "$WORK/post-poll" modules/bench/src/main/c/post-poll.c -lrdmacm -libverbs
}

check() {
  local path=${CHECKS_CLASSPATH:-$(sed -n 's/^--class-path=//p' modules/bench/target/java-command)}
  "$WORK/post-poll" "$RDMA_ADDRESS" | sed 's/^/C /'
  # The loop waits for the JIT, so that it is not entering a method as that is patched: the emulator gets this wrong.
  java ${RDMA_VM:+-Xbatch} -XX:+UseSerialGC --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow \
    -cp "$path" org.openjdk.jmh.Main VerbsBenchmark -f 0 -wi "${CHECKS_ROUNDS:-1}" -i "${CHECKS_ROUNDS:-1}" -r 500ms -prof gc -foe true >"$WORK/jmh.log"
  grep -E '^VerbsBenchmark\.\w+(:gc.alloc.rate.norm)? ' "$WORK/jmh.log"
}
