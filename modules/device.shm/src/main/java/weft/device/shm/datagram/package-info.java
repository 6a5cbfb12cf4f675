/** Datagram queue pairs, which have a channel for each sender and receiver. */
package weft.device.shm.datagram;
