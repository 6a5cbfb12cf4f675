/** Reliable queue pairs: connecting, and carrying sends, writes, reads and atomics. */
package weft.device.shm.reliable;
