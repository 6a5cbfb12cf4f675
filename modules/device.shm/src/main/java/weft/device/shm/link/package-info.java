/** The Unix sockets between peers, which carry handshakes, file descriptors and doorbells. */
package weft.device.shm.link;
