/** The simulated RDMA device: connections, memory, queue pairs and completion queues. */
package weft.device.sim.rdma;
