/**
 * The shm device, its listeners and its connection ids. The packages below build on each other in this order: system,
 * ring, memory, queue, link, and then reliable and datagram.
 */
package weft.device.shm;
