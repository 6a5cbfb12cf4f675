# The adapter is deleted under a stream between two commands.
# Guest only

doomed=10.78.0.1

send_for_ever() { weft cat "rsocket+verbs://$doomed:7803" </dev/zero; }

receive_for_ever() {
  weft cat --listen "rsocket+verbs://$doomed:7803" | { head -c 1000000 >/dev/null && echo flowing && cat >/dev/null; }
}

check() {
  add_adapter 1 $doomed
  start receiver receive_for_ever
  start sender when_listening 7803 send_for_ever
  await logged receiver flowing
  start deletion rdma link delete rxe1 # It returns when the last user of the adapter has gone.

  # The kernel tells one side after the other, so the second may first hear that its peer has gone.
  finish_failed sender 'rxe1 has been removed|the peer has gone'
  finish_failed receiver 'rxe1 has been removed|the peer has gone'
  logged sender 'has been removed' || expect receiver 'has been removed'
  finish deletion
}
