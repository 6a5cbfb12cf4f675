# What queue pairs report when their link goes down, and when their adapter is deleted.
# Guest only

check() {
  add_adapter 2 10.79.0.1
  RDMA_ADDRESS=10.79.0.1 EXPENDABLE_LINK=roce2 EXPENDABLE_ADAPTER=rxe2 junit device.verbs weft.device.verbs.adapter.OutageTest
}
