/** Listening, connecting and accepting through the RDMA connection manager. */
package weft.device.verbs.connection;
