# The verbs device by itself.

check() {
  junit device.verbs weft.device.verbs.adapter.AdapterTest
}
